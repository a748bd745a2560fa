// A game of four seats, with wide inputs, commands, a save format and a pack of any files.
#include "shop.h"

#include "volley/json.h"
#include "volley/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef SHOP_VERSION
#define SHOP_VERSION 1
#endif

enum { BOT_COMMAND_TICKS = 20, SAVE_TEXT_BYTES = 128 };

typedef struct shop shop;

static uint32_t digest(uint32_t sum, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) sum = (sum ^ bytes[i]) * 16777619U;
    return sum * 31 + (uint32_t)size;
}

static uint32_t digest_pack(const volley_pack *pack) {
    uint32_t sum = 0;
    for (size_t i = 0; i < pack->file_count; i++)
        sum = digest(sum, pack->files[i].bytes, pack->files[i].size);
    return sum;
}

static void *load(const volley_pack *pack, volley_error *error) {
    (void)error;
    uint32_t *sum = malloc(sizeof *sum);
    *sum = digest_pack(pack);
    return sum;
}

static void *create(const void *content, uint64_t seed) {
    (void)seed;
    shop *game = malloc(sizeof *game);
    *game = (shop){.pack_digest = *(const uint32_t *)content, .last_step = INT32_MAX};
    return game;
}

static bool reload(void *played, const volley_pack *pack, bool restoring, volley_error *error) {
    (void)error;
    if (!restoring) ((shop *)played)->pack_digest = digest_pack(pack);
    return true;
}

static bool configure(void *played, const char *settings, volley_error *error) {
    shop *game = played;
    return volley_json_integer(settings, "steps", 1, INT32_MAX, &game->last_step, error) &&
           volley_json_bool(settings, "own_save", &game->has_own_save, error) &&
           volley_json_bool(settings, "save_fails", &game->save_fails, error);
}

static void join(void *played, int seat, const volley_player *player) {
    (void)player;
    ((shop *)played)->customers[seat].joins++;
}

static void command(void *played, int seat, const uint8_t *bytes, size_t size) {
    struct customer *customer = &((shop *)played)->customers[seat];
    customer->commands++;
    customer->command_digest = digest(customer->command_digest, bytes, size);
}

static bool step(void *played, const volley_step *given) {
    shop *game = played;
    game->steps++;
    for (int seat = 0; seat < given->seats; seat++) {
        struct customer *customer = &game->customers[seat];
        const uint32_t before = customer->input_digest + customer->command_digest;
        customer->input_digest = digest(before, given->input[seat], VOLLEY_INPUT_MAX);
    }
    return true;
}

static void fields(volley_state *state, shop *game) {
    volley_state_u32(state, "steps", &game->steps, UINT32_MAX);
    volley_state_u32(state, "pack_digest", &game->pack_digest, UINT32_MAX);
    volley_state_section(state, "customers");
    for (uint32_t seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        struct customer *customer = &game->customers[seat];
        volley_state_row(state, seat);
        volley_state_u32(state, "joins", &customer->joins, UINT32_MAX);
        volley_state_u32(state, "commands", &customer->commands, UINT32_MAX);
        volley_state_u32(state, "command_digest", &customer->command_digest, UINT32_MAX);
        volley_state_u32(state, "input_digest", &customer->input_digest, UINT32_MAX);
    }
}

VOLLEY_STATE_FUNCTIONS(shop, fields)

// The team's score is the steps, and each seat's is its commands.
static volley_result result(const void *played) {
    const shop *game = played;
    const bool is_won = game->steps >= (uint32_t)game->last_step;
    volley_result found = {is_won ? VOLLEY_VICTORY : VOLLEY_RUNNING, game->steps};
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        found.score[seat] = game->customers[seat].commands;
    return found;
}

// Its own format keeps only the steps, as text.
static size_t write_save(const void *played, uint8_t *bytes, size_t capacity) {
    const shop *game = played;
    char text[SAVE_TEXT_BYTES];
    const size_t size = (size_t)snprintf(text, sizeof text, "steps %u", (unsigned)game->steps);
    if (game->save_fails) return SIZE_MAX;
    if (!game->has_own_save) return 0;
    if (size <= capacity) memcpy(bytes, text, size);
    return size;
}

static bool read_save(void *played, const uint8_t *bytes, size_t size, volley_error *error) {
    char text[SAVE_TEXT_BYTES] = "";
    if (size < sizeof text) memcpy(text, bytes, size);
    if (strncmp(text, "steps ", 6) != 0) return volley_fail(error, "it has no steps");
    ((shop *)played)->steps = (uint32_t)strtoul(text + 6, NULL, 10);
    return true;
}

static void bot(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    (void)game;
    memset(input + 2, 0x41 + seat, VOLLEY_INPUT_MAX - 2);
    input[1] = (uint8_t)((tick + 3 * (uint32_t)seat) / 10 * 37 + seed);
}

// Every other one is too long for a datagram.
static size_t bot_command(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *bytes) {
    (void)game, (void)seed;
    const size_t size = tick % (2 * BOT_COMMAND_TICKS) == 0 ? 300 : 4;
    memset(bytes, (int)(tick + (uint32_t)seat), size);
    return tick % BOT_COMMAND_TICKS == 0 ? size : 0;
}

const volley_rules *shop_rules(void) {
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = "shop",
        .version = SHOP_VERSION,
        .input_size = VOLLEY_INPUT_MAX,
        .press_mask = {0xFF},
        .load = load,
        .unload = free,
        .create = create,
        .destroy = free,
        .step = step,
        .save = shop_save,
        .restore = shop_restore,
        .describe = shop_describe,
        .result = result,
        .reload = reload,
        .bot = bot,
        .configure = configure,
        .join = join,
        .seats = VOLLEY_SEATS_MAX,
        .command = command,
        .bot_command = bot_command,
        .write_save = write_save,
        .read_save = read_save,
    };
    return &RULES;
}

#ifdef SHOP_MODULE
const volley_rules *volley_game(void) {
    return shop_rules();
}
#endif
