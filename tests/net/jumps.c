// Counts the shots that rollbacks displace: those that are elsewhere when their tick runs again.
#include "tests/net/jumps.h"

#include "bs.h"
#include "volley/shooter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RING = 64, SHOTS_MAX = 2048 };

struct notes {
    uint64_t displaced;
    struct seen {
        uint32_t tick, count, ids[SHOTS_MAX];
        float x[SHOTS_MAX], y[SHOTS_MAX];
    } ticks[RING];
};

// Only the newest tick has been shown to the player, so only that is compared.
static void watch(struct client *client, void *game, uint32_t tick) {
    struct notes *notes = client->notes;
    struct seen *seen = &notes->ticks[tick % RING];
    bs_bullet_view b = bs_bullets(volley_shooter_look(game)->vm);
    for (size_t i = 0, now = 0;
         seen->tick == tick && tick == client->status->tick && i < seen->count; i++) {
        while (now < b.count && b.ids[now] < seen->ids[i]) now++;
        notes->displaced += now == b.count || b.ids[now] != seen->ids[i] ||
                            b.x[now] != seen->x[i] || b.y[now] != seen->y[i];
    }
    seen->tick = tick;
    for (seen->count = 0; seen->count < b.count && seen->count < SHOTS_MAX; seen->count++) {
        seen->ids[seen->count] = b.ids[seen->count];
        seen->x[seen->count] = b.x[seen->count];
        seen->y[seen->count] = b.y[seen->count];
    }
}

static struct pack *default_pack_with(uint32_t aim_delay_ticks) {
    const volley_pack *original = volley_shooter_rules()->packs[0];
    volley_file files[VOLLEY_PACK_FILES_MAX];
    char config[8192], digits[16];
    for (size_t i = 0; i < original->file_count; i++) {
        files[i] = original->files[i];
        if (strcmp(files[i].name, "game.json") != 0) continue;
        snprintf(config, sizeof config, "%.*s", (int)files[i].size, (const char *)files[i].bytes);
        snprintf(digits, sizeof digits, "%2u", aim_delay_ticks);
        char *number = strstr(config, "\"aim_delay_ticks\": ") + strlen("\"aim_delay_ticks\": ");
        number[0] = digits[0];
        number[1] = digits[1];
        files[i].bytes = (const uint8_t *)config;
    }
    return pack_from_files(&(volley_pack){original->name, files, original->file_count}, NULL);
}

uint64_t jumps_count(uint32_t aim_delay_ticks, uint32_t seconds, uint32_t *max_rollback) {
    struct simulator *sim = sim_create(NULL, default_pack_with(aim_delay_ticks), 1);
    struct notes *notes = calloc(1, sizeof *notes);
    struct client *c = sim_add(sim, 0, (struct weather){100, 5});
    c->uses_bot = true;
    c->watch = watch;
    c->notes = notes;
    struct client *partner = sim_add(sim, 1, (struct weather){100, 5});
    partner->uses_bot = true;
    partner->press_tick = 1500;
    sim_run(sim, seconds * SECOND_MS);
    uint64_t displaced = notes->displaced;
    *max_rollback = c->status->max_rollback;
    sim_destroy(sim);
    free(notes);
    return displaced;
}
