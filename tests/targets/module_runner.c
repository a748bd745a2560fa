// Plays a replay on a sandboxed module, and prints its length and its last hash. It needs only the
// parts of Volley that do no I/O, so it builds for any platform.
//
//     module-runner MODULE <REPLAY
//
// Before each tick it steps on wrong inputs and rolls back, as a client that mispredicts does.
#include "proto/wire/buffer.h"
#include "volley/replay.h"
#include "volley/sandbox.h"

#include <inttypes.h>
#include <stdio.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <fcntl.h>
#include <io.h>
#include <windows.h>
#define open_module(path) LoadLibraryA(path)
#define find_function(module, name) (void (*)(void)) GetProcAddress(module, name)
#define read_input_as_bytes() _setmode(0, _O_BINARY)
#else
#include <dlfcn.h>
#define open_module(path) dlopen(path, RTLD_NOW)
#define find_function(module, name) dlsym(module, name)
#define read_input_as_bytes()
#endif

enum { WRONG_TICKS = 2 };

static void mispredict(const volley_rules *rules, void *game) {
    const volley_step wrong = {{VOLLEY_SEAT_PLAYING, VOLLEY_SEAT_PLAYING}, {{9}, {13}}};
    volley_checkpoint *checkpoint = rules->sandbox->checkpoint(game);
    for (int i = 0; i < WRONG_TICKS; i++) rules->step(game, &wrong);
    rules->sandbox->rewind(game, checkpoint);
    rules->sandbox->release(checkpoint);
}

static int fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    return 1;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    void *module = open_module(argv[1]);
    if (!module) return fail("the module does not load");
    const volley_rules *rules =
        ((const volley_rules *(*)(void))find_function(module, "volley_game"))();

    read_input_as_bytes();
    struct buffer file = {0};
    char piece[4096];
    for (size_t size; (size = fread(piece, 1, sizeof piece, stdin)) > 0;)
        if (!buffer_append(&file, piece, size)) return fail("out of memory");
    volley_error error;
    volley_replay *replay = volley_replay_open(rules, file.bytes, file.size, &error);
    if (!replay) return fail(error.message);

    const volley_replay_status *status = volley_replay_get_status(replay);
    while (status->tick < status->tick_count) {
        mispredict(rules, volley_replay_game(replay));
        if (!volley_replay_step(replay, NULL, NULL, &error)) return fail(error.message);
    }
    printf("%" PRIu32 " %016" PRIx64 "\n", status->tick,
           rules->sandbox->hash(volley_replay_game(replay)));
    volley_replay_close(replay);
    buffer_free(&file);
    return 0;
}
