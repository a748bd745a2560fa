// The browser client's C half: one cabinet, and its session over the page's WebSocket.
#include "clients/view/cabinet.h"
#include "clients/view/sound.h"
#include "export.h"
#include "proto/desync/anatomy.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { HASHES_KEPT = 4096 };

WASM_IMPORT(dial) void host_dial(void *context);
WASM_IMPORT(send)
void host_send(void *context, volley_channel channel, const uint8_t *bytes, size_t size);
WASM_IMPORT(hang_up) void host_hang_up(void *context);

static struct cabinet cabinet;
static struct replay replay;
static uint32_t corrupt_tick;
static uint64_t hashes[HASHES_KEPT];

// Times come as milliseconds, and a session's clock must not start at 0.
static uint64_t to_us(double ms) {
    return (uint64_t)(ms * 1000) + 1;
}

// ---- Choosing what to play. Each returns why it cannot, or NULL. ----

WASM_EXPORT(void, game_stop, (void)) {
    if (cabinet.session) volley_session_leave(cabinet.session);
    volley_session_destroy(cabinet.session);
    timeline_close(&cabinet.timeline);
    replay_close(&replay);
    cabinet = (struct cabinet){.view.canvas = cabinet.view.canvas,
                               .best_score = cabinet.best_score,
                               .shows_figures = cabinet.shows_figures};
}

static void corrupt(void *user, void *game, uint32_t tick, uint32_t ticks_left) {
    (void)user, (void)ticks_left;
    if (tick == corrupt_tick)
        anatomy_plant_fault(volley_shooter_rules(), game, "ships", 1, 0,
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
    cabinet_fill_options(&cabinet, &options);
    options.match = match;
    options.player = "browser";
    options.token = token;
    options.seat = spectate ? VOLLEY_SPECTATOR : VOLLEY_ANY_SEAT;
    options.stepped = corrupt;
    options.confirmed = keep_hash;
    memcpy(options.ticket, ticket, sizeof options.ticket);
    corrupt_tick = corrupt_at;
    cabinet.session = volley_session_create(
        volley_shooter_rules(), &options,
        &(volley_transport){NULL, host_dial, host_send, host_hang_up}, &error);
    return cabinet.session ? NULL : error.message;
}

WASM_EXPORT(const char *, game_pack_name, (uint32_t index)) {
    const volley_pack *pack = volley_shooter_rules()->packs[index];
    return pack ? pack->name : NULL;
}

WASM_EXPORT(const char *, game_play_offline, (uint32_t index, uint32_t seed)) {
    const volley_rules *rules = volley_shooter_rules();
    game_stop();
    struct pack *pack = pack_from_files(rules->packs[index], &cabinet.error);
    bool opened = pack && timeline_open(&cabinet.timeline, rules, pack, seed, &cabinet.error);
    pack_release(pack);
    cabinet.humans = 1;
    return opened ? NULL : cabinet.error.message;
}

// With no zlib here, keyframes go unused: so the bytes are not needed once they are read.
WASM_EXPORT(const char *, game_play_replay, (const uint8_t *bytes, size_t size)) {
    game_stop();
    if (!replay_open(&replay, bytes, size, &cabinet.error) ||
        !replay_start(&replay, volley_shooter_rules(), &cabinet.timeline, &cabinet.error))
        return cabinet.error.message;
    cabinet.replay = &replay;
    return NULL;
}

// ---- The connection ----

WASM_EXPORT(void, game_connection, (bool up, double now_ms)) {
    if (cabinet.session)
        (up ? volley_session_connected : volley_session_disconnected)(cabinet.session,
                                                                      to_us(now_ms));
}

// Returns bytes for the page to inflate, with their size and the plain size in `sizes`; or NULL.
WASM_EXPORT(const uint8_t *, game_receive,
            (const uint8_t *bytes, size_t size, double now_ms, size_t *sizes)) {
    if (!cabinet.session || size == 0) return NULL;
    volley_session_receive(cabinet.session, to_us(now_ms),
                           bytes[0] ? VOLLEY_RELIABLE : VOLLEY_UNRELIABLE, bytes + 1, size - 1);
    return volley_session_deflated(cabinet.session, &sizes[0], &sizes[1]);
}

WASM_EXPORT(void, game_inflated, (const uint8_t *bytes, size_t size)) {
    if (cabinet.session) volley_session_inflated(cabinet.session, bytes, size);
}

WASM_EXPORT(void, game_update, (double now_ms)) {
    if (!cabinet.session) return;
    volley_session_update(cabinet.session, to_us(now_ms));
    view_note_update(&cabinet.view, volley_session_status(cabinet.session));
}

// ---- Each frame ----

WASM_EXPORT(void, game_hold, (int source, uint32_t buttons)) {
    cabinet_hold(&cabinet, source, buttons);
}

WASM_EXPORT(const struct canvas *, game_frame, (double now_ms, float elapsed_s)) {
    return cabinet_frame(&cabinet, elapsed_s,
                         cabinet.session ? volley_session_fraction(cabinet.session, to_us(now_ms))
                                         : 1);
}

WASM_EXPORT(uint32_t, game_take_sounds, (void)) {
    uint32_t sounds = cabinet.sounds;
    cabinet.sounds = 0;
    return sounds;
}

WASM_EXPORT(bool, game_wants_start, (void)) {
    return cabinet.wants_start;
}

// Raises the best score to `known`, and returns it.
WASM_EXPORT(double, game_best_score, (double known)) {
    if (known > (double)cabinet.best_score && known < 1e18) cabinet.best_score = (uint64_t)known;
    return (double)cabinet.best_score;
}

// As JSON, with the hash of a recent confirmed tick.
WASM_EXPORT(const char *, game_status, (uint32_t tick)) {
    static char text[256];
    const volley_status *s = cabinet.session ? volley_session_status(cabinet.session)
                                             : &(volley_status){.tick = cabinet.timeline.tick};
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
