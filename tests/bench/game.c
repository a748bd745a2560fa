// Usage: bench-game FOLDER FILE...
// Plays a pack with ships that stand still, and saves each tick, as a server does. Prints the mean
// of live bullets, and microseconds of CPU a tick.
#include "bs.h"
#include "tests/bench/measure.h"
#include "volley/shooter.h"

#include <string.h>

enum { TICKS_MIN = 20000, MATCH_TICKS_MAX = 12000 };

static uint8_t state[STATE_ROOM_BYTES];

static void *load_pack(const volley_rules *rules, const char *folder, char **names, size_t count) {
    static volley_file files[VOLLEY_PACK_FILES_MAX];
    if (count > VOLLEY_PACK_FILES_MAX) give_up("too many files");
    for (size_t i = 0; i < count; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s", folder, names[i]);
        const char *text = read_text(path);
        files[i] = (volley_file){names[i], (const uint8_t *)text, strlen(text)};
    }
    volley_error error;
    void *content = rules->load(&(volley_pack){"bench", files, count}, &error);
    if (!content) give_up(error.message);
    return content;
}

int main(int argc, char **argv) {
    if (argc < 3) give_up("expected a folder and its files");
    const volley_rules *rules = volley_shooter_rules();
    void *content = load_pack(rules, argv[1], argv + 2, (size_t)argc - 2);
    const volley_step step = {.presence = {VOLLEY_SEAT_PLAYING, VOLLEY_SEAT_PLAYING}};

    double ticks = 0, bullets = 0, start_us = thread_cpu_us();
    for (uint64_t seed = 0; ticks < TICKS_MIN; seed++) {
        void *game = rules->create(content, seed);
        for (int tick = 0; tick < MATCH_TICKS_MAX; tick++) {
            if (!game || !rules->step(game, &step)) give_up("out of memory");
            rules->save(game, state, sizeof state);
            bullets += (double)bs_bullets(volley_shooter_look(game)->vm).count;
            ticks++;
            if (rules->result(game).outcome != VOLLEY_RUNNING) break;
        }
        rules->destroy(game);
    }
    printf("%.0f %.2f\n", bullets / ticks, (thread_cpu_us() - start_us) / ticks);
    rules->unload(content);
    return 0;
}
