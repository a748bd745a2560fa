// `volley new`: writes a small pack, or a whole game, to start from.
#include "clients/cli/command.h"
#include "host/system/file.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

extern const volley_pack starter_pack, arena_pack, arena_native_pack, starfall_pack;

static bool is_empty(const char *folder) {
    DIR *listing = opendir(folder);
    int entries = 0;
    while (listing && readdir(listing)) entries++;
    if (listing) closedir(listing);
    return entries <= 2;
}

static bool write_files(const volley_pack *files, const char *folder, volley_error *error) {
    for (const volley_file *file = files->files; file < files->files + files->file_count; file++) {
        char path[PATH_MAX];
        if (!file_join(path, folder, file->name, error)) return false;
        if (!file_make_folder_of(path, error)) return false;
        if (!file_write(path, file->bytes, file->size, FILE_SHARED, error)) return false;
    }
    return true;
}

int command_new(const command_call *call) {
    const char *folder = NULL;
    bool lua = false, game = false, native = false;
    const option table[] = {
        {NULL, "DIR", "A folder that is new or empty", .text = &folder, .required = true},
        {"lua", NULL, "Write a game in Lua, and not a pack for the shooter", .flag = &lua},
        {"game", NULL, "Write a game in C, and not a pack for the shooter", .flag = &game},
        {"native", NULL, "With --game: rules that list their state, and run in no sandbox",
         .flag = &native},
        {0},
    };
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;
    if (native && !game) return options_usage_error(call->program, "--native needs --game");
    if (lua && game) return options_usage_error(call->program, "give --lua or --game, not both");
    if (!game && !lua && strcmp(call->rules->name, "shooter") != 0)
        return options_usage_error(call->program,
                                   "only the shooter has a pack to start from; give --game");
    if (!is_empty(folder)) return command_fail(call, "%s is not empty", folder);

    const volley_pack *arena = native ? &arena_native_pack : &arena_pack;
    const volley_pack *pack = lua ? &starfall_pack : &starter_pack;
    volley_error error;
    if (!write_files(game ? arena : pack, folder, &error))
        return command_fail(call, "%s", error.message);
    if (lua) {
        printf("Wrote a game, which starts in main.lua. In its folder:\n\n"
               "  volleyd --game lua --pack . --watch\n\n"
               "Then open http://localhost:7780/ in two tabs, and edit a number in ships.lua.\n");
    } else if (game) {
        printf("Wrote a game, whose rules are in rules.c. In its folder:\n\n"
               "  meson setup build && meson test -C build\n"
               "  volley demo --game build/arena.so\n");
    } else {
        printf("Wrote a pack. Edit its main.bs while `volleyd --watch --pack DIR` serves it.\n");
    }
    return EXIT_OK;
}
