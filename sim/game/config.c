// The keys of game.json, with their ranges and defaults.
#include "sim/game/config.h"

#include "volley/shooter.h"

#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1, SCORE_MAX = 100000000, LENGTH_MAX = 4096, SPEED_MAX = 64 };

// Marks a number whose default depends on other keys. It is outside every range.
#define UNSET (-1e9F)

// A key that has the name of its field.
#define KEY(OWNER, FIELD, TYPE) .name = #FIELD, .type = TYPE, .offset = offsetof(OWNER, FIELD)
#define NUMBER(OWNER, FIELD, MIN, MAX) KEY(OWNER, FIELD, JSON_NUMBER), .min = (MIN), .max = (MAX)
#define WHOLE(OWNER, FIELD, MIN, MAX) KEY(OWNER, FIELD, JSON_WHOLE), .min = (MIN), .max = (MAX)
#define TEXT(OWNER, FIELD, MIN) \
    KEY(OWNER, FIELD, JSON_TEXT), .min = (MIN), .max = sizeof((OWNER *)0)->FIELD - 1
#define ITEMS(OWNER, FIELD, TYPE, COUNT, MAX)                                      \
    KEY(OWNER, FIELD, TYPE), .max = (MAX), .count_offset = offsetof(OWNER, COUNT), \
                             .item_size = sizeof((OWNER *)0)->FIELD[0]

static const char *const FLIGHTS[] = {[FLIGHT_DIRECT] = "direct", [FLIGHT_THRUST] = "thrust", NULL};

static const char *const SHAPES[] = {
    [VOLLEY_SHAPE_NONE] = "none",
    [VOLLEY_SHAPE_ORB] = "orb",
    [VOLLEY_SHAPE_RICE] = "rice",
    [VOLLEY_SHAPE_NEEDLE] = "needle",
    [VOLLEY_SHAPE_DIAMOND] = "diamond",
    [VOLLEY_SHAPE_STAR] = "star",
    [VOLLEY_SHAPE_RING] = "ring",
    [VOLLEY_SHAPE_DRONE] = "drone",
    [VOLLEY_SHAPE_FIGHTER] = "fighter",
    [VOLLEY_SHAPE_CARRIER] = "carrier",
    [VOLLEY_SHAPE_CORE] = "core",
    [VOLLEY_SHAPE_ROCK] = "rock",
    NULL,
};

static const json_key FIELD_KEYS[] = {
    {NUMBER(field_config, width, 64, LENGTH_MAX)}, {NUMBER(field_config, height, 64, LENGTH_MAX)},
    {NUMBER(field_config, margin, 0, LENGTH_MAX)}, {KEY(field_config, wrap, JSON_BOOL)},
    {KEY(field_config, background, JSON_COLOUR)},  {0},
};

static const json_key SHIP_KEYS[] = {
    {KEY(ship_config, flight, JSON_CHOICE), .choices = FLIGHTS},
    {NUMBER(ship_config, radius, 0, 32)},
    {NUMBER(ship_config, graze_radius, 0, 256)},
    {NUMBER(ship_config, revive_radius, 0, LENGTH_MAX)},
    {WHOLE(ship_config, lives, 1, STOCK_MAX)},
    {WHOLE(ship_config, bombs, 0, STOCK_MAX)},
    {WHOLE(ship_config, safe_ticks, 1, DURATION_MAX_TICKS)},
    {WHOLE(ship_config, revive_ticks, 1, DURATION_MAX_TICKS)},
    {NUMBER(ship_config, speed, 0, SPEED_MAX)},
    {NUMBER(ship_config, focus_speed, 0, SPEED_MAX)},
    {NUMBER(ship_config, turn_rate, 0, 60)},
    {NUMBER(ship_config, thrust, 0, 100000)},
    {NUMBER(ship_config, velocity_kept, 0.001, 1)},
    {NUMBER(ship_config, top_speed, 0, 60 * SPEED_MAX)},
    {0},
};

static const json_key GUN_KEYS[] = {
    {WHOLE(gun_config, interval_ticks, 1, DURATION_MAX_TICKS)},
    {WHOLE(gun_config, life_ticks, 1, 600)},
    {WHOLE(gun_config, streams, 0, GUN_STREAMS_MAX)},
    {WHOLE(gun_config, damage, 1, HEALTH_MAX)},
    {NUMBER(gun_config, speed, 0, SPEED_MAX)},
    {NUMBER(gun_config, radius, 0, 256)},
    {NUMBER(gun_config, spread, 0, 180)},
    {NUMBER(gun_config, focus_spread, 0, 180)},
    {0},
};

static const json_key BOMB_KEYS[] = {
    {WHOLE(bomb_config, damage, 0, HEALTH_MAX)},
    {WHOLE(bomb_config, safe_ticks, 0, DURATION_MAX_TICKS)},
    {0},
};

static const json_key SCORE_KEYS[] = {
    {WHOLE(score_config, hit, 0, SCORE_MAX)},
    {WHOLE(score_config, graze, 0, SCORE_MAX)},
    {WHOLE(score_config, item, 0, SCORE_MAX)},
    {WHOLE(score_config, revive, 0, SCORE_MAX)},
    {0},
};

static const json_key KIND_KEYS[] = {
    {KEY(kind_config, shape, JSON_CHOICE), .choices = SHAPES},
    {KEY(kind_config, colour, JSON_COLOUR)},
    {NUMBER(kind_config, radius, 0, 512)},
    {NUMBER(kind_config, size, 0, 1024)},
    {WHOLE(kind_config, health, 0, HEALTH_MAX)},
    {WHOLE(kind_config, score, 0, SCORE_MAX)},
    {KEY(kind_config, boss, JSON_BOOL)},
    {TEXT(kind_config, title, 0)},
    {KEY(kind_config, line, JSON_LINE)},
    {0},
};

static const json_key ARGUMENT = {.type = JSON_NUMBER, .min = -1e6, .max = 1e6};

static const json_key ENTRY_KEYS[] = {
    {TEXT(entry_config, run, 1), .required = true},
    {ITEMS(entry_config, arguments, JSON_LIST, argument_count, ENTRY_ARGUMENTS_MAX),
     .keys = &ARGUMENT},
    {TEXT(entry_config, title, 0)},
    {TEXT(entry_config, kind, 1)},
    {NUMBER(entry_config, x, -LENGTH_MAX, 2 * LENGTH_MAX)},
    {NUMBER(entry_config, y, -LENGTH_MAX, 2 * LENGTH_MAX)},
    {WHOLE(entry_config, rest_ticks, 0, DURATION_MAX_TICKS)},
    {KEY(entry_config, line, JSON_LINE)},
    {0},
};

static const json_key KIND = {.type = JSON_OBJECT, .keys = KIND_KEYS};
static const json_key ENTRY = {.type = JSON_OBJECT, .keys = ENTRY_KEYS};
static const json_key INPUT = {NUMBER(input_config, value, -1e6, 1e6)};

static const kind_config BLANK_KIND = {
    .shape = VOLLEY_SHAPE_ORB, .colour = 0xFFFFFF, .radius = 3, .size = UNSET};
static const entry_config BLANK_ENTRY = {.x = UNSET, .y = UNSET, .rest_ticks = 60};

static const json_key GAME_KEYS[] = {
    {WHOLE(game_config, format, FORMAT, FORMAT)},
    {TEXT(game_config, title, 0)},
    {TEXT(game_config, script, 1)},
    {WHOLE(game_config, aim_delay_ticks, 0, AIM_DELAY_MAX_TICKS)},
    {KEY(game_config, field, JSON_OBJECT), .keys = FIELD_KEYS},
    {KEY(game_config, ship, JSON_OBJECT), .keys = SHIP_KEYS},
    {KEY(game_config, gun, JSON_OBJECT), .keys = GUN_KEYS},
    {KEY(game_config, bomb, JSON_OBJECT), .keys = BOMB_KEYS},
    {KEY(game_config, score, JSON_OBJECT), .keys = SCORE_KEYS},
    {ITEMS(game_config, inputs, JSON_MAP, input_count, INPUTS_MAX), .keys = &INPUT},
    {ITEMS(game_config, kinds, JSON_MAP, kind_count, KINDS_MAX), .keys = &KIND,
     .blank_item = &BLANK_KIND},
    {ITEMS(game_config, playlist, JSON_LIST, entry_count, PLAYLIST_MAX), .keys = &ENTRY,
     .blank_item = &BLANK_ENTRY, .min = 1, .required = true},
    {KEY(game_config, loop, JSON_BOOL)},
    {0},
};

static void set_defaults(game_config *config) {
    memset(config, 0, sizeof *config);
    strcpy(config->script, "main.bs");
    config->aim_delay_ticks = 12;
    config->field =
        (field_config){.width = 384, .height = 448, .margin = 48, .background = 0x080C1C};
    config->ship = (ship_config){
        .radius = 2.5F,
        .graze_radius = 16,
        .revive_radius = 40,
        .lives = 3,
        .bombs = 3,
        .safe_ticks = 150,
        .revive_ticks = 90,
        .speed = 4,
        .focus_speed = 1.75F,
        .turn_rate = 3.6F,
        .thrust = 260,
        .velocity_kept = 0.6F,
        .top_speed = 420,
    };
    config->gun = (gun_config){
        .interval_ticks = 5,
        .life_ticks = 60,
        .streams = 3,
        .damage = 1,
        .speed = 12,
        .radius = 5,
        .spread = 7,
        .focus_spread = 1.5F,
    };
    config->bomb = (bomb_config){.damage = 40, .safe_ticks = 150};
    config->score = (score_config){.hit = 10, .graze = 50, .item = 20, .revive = 5000};
}

static int compare_kinds(const void *a, const void *b) {
    return strcmp(((const kind_config *)a)->name, ((const kind_config *)b)->name);
}

// A state holds kinds by number, and the order of a file's keys must not change that.
static bool finish_kinds(game_config *config, volley_error *error) {
    qsort(config->kinds, config->kind_count, sizeof *config->kinds, compare_kinds);
    config->kinds[config->kind_count] = BLANK_KIND;
    for (uint32_t i = 0; i <= config->kind_count; i++) {
        kind_config *kind = &config->kinds[i];
        // A shot looks larger than it hits, so that a near miss feels like one.
        if (kind->size == UNSET) kind->size = kind->radius * (kind->health ? 1 : 1.6F);
        if (kind->boss && !kind->health)
            return volley_fail(error,
                               CONFIG_FILE ":%u: \"kinds.%s\" is a boss, and needs \"health\"",
                               (unsigned)kind->line, kind->name);
    }
    return true;
}

static bool finish_entry(game_config *config, uint32_t index, volley_error *error) {
    entry_config *entry = &config->playlist[index];
    const field_config *field = &config->field;
    if (entry->x == UNSET) entry->x = field->width / 2;
    if (entry->y == UNSET) entry->y = field->height * 0.8F;

    const char *fault = NULL;
    if (entry->kind[0] && config_find_kind(config, entry->kind) == config->kind_count)
        fault = "kind\" is not one of \"kinds\"";
    if (entry->x < -field->margin || entry->x > field->width + field->margin)
        fault = "x\" is outside the field and its margin";
    if (entry->y < -field->margin || entry->y > field->height + field->margin)
        fault = "y\" is outside the field and its margin";
    return !fault || volley_fail(error, CONFIG_FILE ":%u: \"playlist[%u].%s", (unsigned)entry->line,
                                 (unsigned)index, fault);
}

bool config_read(game_config *config, const volley_file *file, volley_error *error) {
    set_defaults(config);
    if (!json_read(file, GAME_KEYS, config, error) || !finish_kinds(config, error)) return false;
    for (uint32_t i = 0; i < config->entry_count; i++) {
        if (!finish_entry(config, i, error)) return false;
    }
    return true;
}

uint32_t config_find_kind(const game_config *config, const char *name) {
    uint32_t i = 0;
    while (i < config->kind_count && strcmp(config->kinds[i].name, name) != 0) i++;
    return i;
}
