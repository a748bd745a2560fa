// A pack as it is sent; and the same bytes as a game.json, which is then played.
#include "proto/timeline/bot.h"
#include "volley/shooter.h"

#include <string.h>

static const char SCRIPT[] =
    "(defn main [] (spawn 'scout 100 100) (ring 9) (laser :warn 0)) (defn queen [] (main))"
    "(defn scouts [n] (main)) (defn belt [a b] (spawn 'rock a b) (main))";

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    pack_release(pack_from_bytes(bytes, size, NULL));
    const volley_file files[] = {{"game.json", bytes, size},
                                 {"main.bs", (const uint8_t *)SCRIPT, strlen(SCRIPT)}};
    struct pack *pack = pack_from_files(&(volley_pack){"fuzz", files, 2}, NULL);
    struct timeline timeline;
    struct snapshot state = {0};
    struct tick_inputs inputs = {0};
    volley_error error;
    if (pack && timeline_open(&timeline, volley_shooter_rules(), pack, 1, &error)) {
        while (timeline.tick < 30) {
            bots_fill_inputs(&timeline, 1, &inputs);
            timeline_step(&timeline, &inputs, NULL, NULL);
        }
        if (!timeline_save(&timeline, &state, NULL) || !timeline_restore(&timeline, &state, NULL))
            __builtin_trap();
        timeline_close(&timeline);
    }
    buffer_free(&state.state);
    pack_release(pack);
    return 0;
}
