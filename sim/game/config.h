// A pack's game.json, read and checked.
#ifndef SIM_GAME_CONFIG_H
#define SIM_GAME_CONFIG_H

#include "sim/game/json_table.h"

#define CONFIG_FILE "game.json"

enum {
    KINDS_MAX = 128,
    PLAYLIST_MAX = 128,
    INPUTS_MAX = 16,
    ENTRY_ARGUMENTS_MAX = 8,
    GUN_STREAMS_MAX = 8,
    AIM_DELAY_MAX_TICKS = 60,
    DURATION_MAX_TICKS = 36000,
    STOCK_MAX = 99, // Of lives, and of bombs.
    HEALTH_MAX = 10000000,
};

typedef char config_title[64];

typedef enum flight_model { FLIGHT_DIRECT, FLIGHT_THRUST } flight_model;

typedef struct field_config {
    float width, height, margin;
    uint32_t background;
    bool wrap;
} field_config;

typedef struct ship_config {
    uint32_t flight;
    float radius, graze_radius, revive_radius;
    uint32_t lives, bombs, safe_ticks, revive_ticks;
    float speed, focus_speed;                          // Direct flight, by the tick.
    float turn_rate, thrust, velocity_kept, top_speed; // Thrust flight, by the second.
} ship_config;

typedef struct gun_config {
    uint32_t interval_ticks, life_ticks, streams, damage;
    float speed, radius, spread, focus_spread;
} gun_config;

typedef struct bomb_config {
    uint32_t damage, safe_ticks;
} bomb_config;

typedef struct score_config {
    uint32_t hit, graze, item, revive;
} score_config;

typedef struct kind_config {
    json_name name;
    uint32_t shape, colour, health, score, line;
    float radius, size;
    config_title title;
    bool boss;
} kind_config;

typedef struct input_config {
    json_name name;
    float value;
} input_config;

typedef struct entry_config {
    config_title run, title;
    json_name kind;
    float x, y, arguments[ENTRY_ARGUMENTS_MAX];
    uint32_t argument_count, rest_ticks, line;
} entry_config;

typedef struct game_config {
    uint32_t format;
    config_title title;
    char script[128];
    uint32_t aim_delay_ticks;
    bool loop;
    field_config field;
    ship_config ship;
    gun_config gun;
    bomb_config bomb;
    score_config score;

    // The kind after the last stands for every name that the pack does not list.
    kind_config kinds[KINDS_MAX + 1];
    input_config inputs[INPUTS_MAX];
    entry_config playlist[PLAYLIST_MAX];
    uint32_t kind_count, input_count, entry_count;
} game_config;

bool config_read(game_config *config, const volley_file *file, volley_error *error);

// The index of a kind, or `kind_count` if the pack does not list it.
uint32_t config_find_kind(const game_config *config, const char *name);

#endif
