// Opens a pack that is built into the rules, or that is a folder.
#ifndef HOST_RECORDS_PACK_FOLDER_H
#define HOST_RECORDS_PACK_FOLDER_H

#include "volley/rules.h"

// `name` is a built-in pack, else a folder; write "./embers" for a folder that a built-in pack
// hides. NULL is the default pack, or an empty one if the rules have none. Returns NULL on failure.
const volley_pack *pack_open(const volley_rules *rules, const char *name, volley_error *error);

// Reads every file under `folder` except those that editors leave behind, sorted by name. The pack
// is named after the folder. A NUL follows each file's bytes.
const volley_pack *pack_open_folder(const char *folder, volley_error *error);

// Takes what either of those returned, or NULL.
void pack_close(const volley_pack *pack);

// The built-in pack of that name, or NULL.
const volley_pack *pack_find_built_in(const volley_rules *rules, const char *name);

// Whether a file of this name, without its folder, is hidden or an editor's backup.
bool pack_ignores(const char *name);

#endif
