// A match's settings: its difficulty, and the lives that a ship starts with.
#include "sim/game/game.h"
#include "volley/json.h"

#include <stdlib.h>

enum { EASY, NORMAL, HARD };

static const struct difficulty {
    uint32_t health_percent;
    float radius_scale;
    double rank;
} DIFFICULTIES[] = {[EASY] = {60, 0.5F, 0.2}, [HARD] = {150, 1.5F, 0.8}};

const char *const SAMPLE_SETTINGS[] = {"{\"difficulty\":\"easy\",\"lives\":1}",
                                       "{\"difficulty\":\"hard\",\"lives\":9}", NULL};

static void scale(game_config *config, const struct difficulty *difficulty) {
    config->ship.radius *= difficulty->radius_scale;
    for (uint32_t i = 0; i <= config->kind_count; i++) {
        // Rounding up keeps 0, which means that nothing can shoot the kind, apart from the rest.
        uint32_t health = (config->kinds[i].health * difficulty->health_percent + 99) / 100;
        config->kinds[i].health = health < HEALTH_MAX ? health : HEALTH_MAX;
    }
}

bool settings_apply(void *played, const char *settings, volley_error *error) {
    static const char *const KEYS[] = {"difficulty", "lives", NULL};
    static const char *const NAMES[] = {"easy", "normal", "hard", NULL};
    shooter *game = played;
    int32_t difficulty = NORMAL, lives = (int32_t)game->config->ship.lives;
    if (!volley_json_only_keys(settings, KEYS, error)) return false;
    if (!volley_json_choice(settings, "difficulty", NAMES, &difficulty, error)) return false;
    if (!volley_json_integer(settings, "lives", 1, STOCK_MAX, &lives, error)) return false;

    game_config *config = game->own_config = malloc(sizeof *config);
    if (!config) return volley_fail(error, "out of memory");
    *config = *game->config;
    game->config = config;
    config->ship.lives = (uint32_t)lives;
    if (difficulty == NORMAL) return true;
    scale(config, &DIFFICULTIES[difficulty]);
    if (bs_set_input(game->vm, "rank", BS_NUL_TERMINATED, DIFFICULTIES[difficulty].rank) == BS_OK)
        return true;
    return volley_fail(error, "the pack has no room for the input 'rank");
}
