// The browser client's C half: one cabinet, and its session over the page's WebSocket.
#include "clients/view/game_client.h"
#include "clients/view/sound.h"
#include "clients/web/wasm/export.h"
#include "proto/desync/state_index.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { HASHES_KEPT = 4096 };

WASM_IMPORT(dial) void host_dial(void *context);
WASM_IMPORT(send)
void host_send(void *context, volley_channel channel, const uint8_t *bytes, size_t size);
WASM_IMPORT(hang_up) void host_hang_up(void *context);

static struct game_client game_client;
static struct replay replay;
static uint32_t corrupt_tick;
static uint64_t hashes[HASHES_KEPT];

// Times come as milliseconds, and a session's clock must not start at 0.
static uint64_t to_us(double ms) {
    return (uint64_t)(ms * 1000) + 1;
}

// ---- Choosing what to play. Each returns why it cannot, or NULL. ----

WASM_EXPORT(void, game_stop, (void)) {
    if (game_client.session) volley_session_leave(game_client.session);
    volley_session_destroy(game_client.session);
    timeline_close(&game_client.timeline);
    replay_close(&replay);
    game_client = (struct game_client){.view.canvas = game_client.view.canvas,
                                       .best_score = game_client.best_score,
                                       .shows_figures = game_client.shows_figures};
}

static void corrupt(void *user, void *game, uint32_t tick, uint32_t ticks_left) {
    (void)user, (void)ticks_left;
    if (tick == corrupt_tick)
        state_index_plant_fault(volley_shooter_rules(), game, "ships", 1, 0,
                                (char[CELL_NAME_BYTES]){0});
}

static void keep_hash(void *user, uint32_t tick, uint64_t hash) {
    (void)user;
    hashes[tick % HASHES_KEPT] = hash;
}

WASM_EXPORT(const char *, game_join,
            (const char *match, const char *token, const uint8_t *ticket, bool spectate,
             uint32_t corrupt_at)) {
    static volley_error error;
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    game_stop();
    game_client_fill_options(&game_client, &options);
    options.match = match;
    options.player = "browser";
    options.token = token;
    options.seat = spectate ? VOLLEY_SPECTATOR : VOLLEY_ANY_SEAT;
    options.stepped = corrupt;
    options.confirmed = keep_hash;
    memcpy(options.ticket, ticket, sizeof options.ticket);
    corrupt_tick = corrupt_at;
    game_client.session = volley_session_create(
        volley_shooter_rules(), &options,
        &(volley_transport){NULL, host_dial, host_send, host_hang_up}, &error);
    return game_client.session ? NULL : error.message;
}

WASM_EXPORT(const char *, game_pack_name, (uint32_t index)) {
    const volley_pack *pack = volley_shooter_rules()->packs[index];
    return pack ? pack->name : NULL;
}

WASM_EXPORT(const char *, game_play_offline, (uint32_t index, uint32_t seed)) {
    const volley_rules *rules = volley_shooter_rules();
    game_stop();
    struct pack *pack = pack_from_files(rules->packs[index], &game_client.error);
    bool opened =
        pack && timeline_open(&game_client.timeline, rules, pack, seed, &game_client.error);
    pack_release(pack);
    game_client.humans = 1;
    return opened ? NULL : game_client.error.message;
}

// With no zlib here, keyframes go unused: so the bytes are not needed once they are read.
WASM_EXPORT(const char *, game_play_replay, (const uint8_t *bytes, size_t size)) {
    game_stop();
    if (!replay_open(&replay, bytes, size, &game_client.error) ||
        !replay_start(&replay, volley_shooter_rules(), &game_client.timeline, &game_client.error))
        return game_client.error.message;
    game_client.replay = &replay;
    return NULL;
}

// ---- The connection ----

WASM_EXPORT(void, game_connection, (bool up, double now_ms)) {
    if (game_client.session)
        (up ? volley_session_connected : volley_session_disconnected)(game_client.session,
                                                                      to_us(now_ms));
}

// Returns bytes for the page to inflate, with their size and the plain size in `sizes`; or NULL.
WASM_EXPORT(const uint8_t *, game_receive,
            (const uint8_t *bytes, size_t size, double now_ms, size_t *sizes)) {
    if (!game_client.session || size == 0) return NULL;
    volley_session_receive(game_client.session, to_us(now_ms),
                           bytes[0] ? VOLLEY_RELIABLE : VOLLEY_UNRELIABLE, bytes + 1, size - 1);
    return volley_session_deflated(game_client.session, &sizes[0], &sizes[1]);
}

WASM_EXPORT(void, game_inflated, (const uint8_t *bytes, size_t size)) {
    if (game_client.session) volley_session_inflated(game_client.session, bytes, size);
}

WASM_EXPORT(void, game_update, (double now_ms)) {
    if (!game_client.session) return;
    volley_session_update(game_client.session, to_us(now_ms));
    view_note_update(&game_client.view, volley_session_status(game_client.session));
}

// ---- Each frame ----

WASM_EXPORT(void, game_hold, (int source, uint32_t buttons)) {
    game_client_hold(&game_client, source, buttons);
}

WASM_EXPORT(const struct canvas *, game_frame, (double now_ms, float elapsed_s)) {
    return game_client_frame(
        &game_client, elapsed_s,
        game_client.session ? volley_session_fraction(game_client.session, to_us(now_ms)) : 1);
}

WASM_EXPORT(uint32_t, game_take_sounds, (void)) {
    uint32_t sounds = game_client.sounds;
    game_client.sounds = 0;
    return sounds;
}

WASM_EXPORT(bool, game_wants_start, (void)) {
    return game_client.wants_start;
}

// Raises the best score to `known`, and returns it.
WASM_EXPORT(double, game_best_score, (double known)) {
    if (known > (double)game_client.best_score && known < 1e18)
        game_client.best_score = (uint64_t)known;
    return (double)game_client.best_score;
}

// As JSON, with the hash of a recent confirmed tick.
WASM_EXPORT(const char *, game_status, (uint32_t tick)) {
    static char text[256];
    const volley_status *s = game_client.session
                                 ? volley_session_status(game_client.session)
                                 : &(volley_status){.tick = game_client.timeline.tick};
    snprintf(text, sizeof text,
             "{\"phase\":%d,\"seat\":%d,\"tick\":%u,\"confirmed_tick\":%u,\"desyncs\":%u,"
             "\"resyncs\":%u,\"hash\":\"%016" PRIx64 "\"}",
             s->phase, s->seat, s->tick, s->confirmed_tick, s->desyncs, s->resyncs,
             hashes[tick % HASHES_KEPT]);
    return text;
}

// ---- Assets ----

WASM_EXPORT(const uint8_t *, game_atlas, (void)) {
    static uint8_t pixels[ATLAS_SIZE * ATLAS_SIZE * 4];
    atlas_paint(pixels);
    return pixels;
}

WASM_EXPORT(const float *, game_sound, (int sound, uint32_t *count)) {
    static float samples[SOUND_SAMPLES_MAX];
    *count = sound_synthesise(sound, samples);
    return samples;
}
