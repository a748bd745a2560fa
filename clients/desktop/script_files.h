// The images and sounds of a script's pack, decoded when a frame first uses them.
#ifndef CLIENTS_DESKTOP_SCRIPT_FILES_H
#define CLIENTS_DESKTOP_SCRIPT_FILES_H

#include "clients/desktop/desktop.h"
#include "sim/lua/frame.h"

struct script_files;

// Returns NULL when out of memory. With no audio device, sounds are silent.
struct script_files *script_files_open(const volley_rules *rules, struct screen *screen);
void script_files_close(struct script_files *files);

// Each fails, and says why, for a file that cannot be decoded.
struct SDL_Texture *script_files_image(struct script_files *files, void *game,
                                       const struct frame_file *file, volley_error *error);
bool script_files_play(struct script_files *files, void *game, const struct frame_file *file,
                       float volume, volley_error *error);

#endif
