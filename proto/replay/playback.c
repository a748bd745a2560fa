// A replay as games play it: volley/replay.h.
#include "proto/replay/playback.h"

#include "proto/timeline/save.h"

#include <stdlib.h>

struct volley_replay {
    struct buffer bytes, save;
    struct replay replay;
    struct timeline timeline;
    struct snapshot snapshot;
    volley_replay_status status;
    volley_error trap;
};

static void show_tick(volley_replay *playback) {
    volley_replay_status *status = &playback->status;
    struct tick_inputs inputs = {0};
    status->tick = playback->timeline.tick;
    if (status->tick > 0) inputs = replay_inputs(&playback->replay, status->tick);
    const struct volley_sandbox *sandbox = playback->timeline.rules->sandbox;
    bool has_trapped = sandbox && sandbox->trapped(playback->timeline.game, &playback->trap);
    status->message = has_trapped ? playback->trap.message : "";
    status->paused = inputs.flags & TICK_PAUSED;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        const struct join *join =
            joins_latest(&playback->replay.joins, seat, status->tick > 0 ? status->tick : 1);
        status->players[seat] = join ? join->player : "";
        status->presence[seat] = inputs_presence(&inputs, seat);
    }
}

static bool start(volley_replay *playback, const volley_rules *rules, const uint8_t *bytes,
                  size_t size, file_supplier *supply, const void *context, volley_error *error) {
    const struct replay *replay = &playback->replay;
    if (!rules_check(rules, error)) return false;
    if (size > REPLAY_BYTES_MAX)
        return volley_fail(error, "a replay has at most %d bytes", REPLAY_BYTES_MAX);
    if (!buffer_assign(&playback->bytes, bytes, size)) return volley_fail(error, "out of memory");
    if (!replay_open(&playback->replay, playback->bytes.bytes, size, error)) return false;
    if (supply) supply(&playback->replay, context);
    if (!replay_start(replay, rules, &playback->timeline, error)) return false;
    playback->status = (volley_replay_status){
        .tick_count = replay->tick_count,
        .match = replay->header.match,
        .pack = replay->packs[0]->files.name,
        .settings = json_object_text(replay->header.setup.settings),
        .instance = replay->header.setup.instance,
        .seed = replay->header.seed,
        .started_unix_s = replay->header.started_unix_s,
        .result = replay->result,
        .cut_short = replay->whole_size < size && !replay->damaged,
        .damaged = replay->damaged,
        .seats = (int)replay->header.setup.seats,
        .continues = replay->header.setup.continues,
    };
    show_tick(playback);
    return true;
}

volley_replay *playback_open(const volley_rules *rules, const uint8_t *bytes, size_t size,
                             file_supplier *supply, const void *context, volley_error *error) {
    volley_replay *playback = calloc(1, sizeof *playback);
    if (!playback) {
        volley_fail(error, "out of memory");
        return NULL;
    }
    if (start(playback, rules, bytes, size, supply, context, error)) return playback;
    volley_replay_close(playback);
    return NULL;
}

volley_replay *volley_replay_open(const volley_rules *rules, const uint8_t *bytes, size_t size,
                                  volley_error *error) {
    return playback_open(rules, bytes, size, NULL, NULL, error);
}

void volley_replay_close(volley_replay *replay) {
    if (!replay) return;
    timeline_close(&replay->timeline);
    replay_close(&replay->replay);
    buffer_free(&replay->snapshot.state);
    buffer_free(&replay->bytes);
    buffer_free(&replay->save);
    free(replay);
}

static bool check_hash(volley_replay *playback, volley_error *error) {
    uint32_t tick = playback->timeline.tick;
    if (tick == 0) return true;
    if (!timeline_save(&playback->timeline, &playback->snapshot, error)) return false;
    if (playback->snapshot.hash == replay_hash(&playback->replay, tick)) return true;
    return volley_fail(error, "at tick %u this build of the game differs from the recording",
                       (unsigned)tick);
}

bool volley_replay_step(volley_replay *replay, void (*event)(void *user, const volley_event *event),
                        void *user, volley_error *error) {
    const struct listener listener = {event, user};
    bool stepped = replay_step(&replay->replay, &replay->timeline, &listener, error);
    show_tick(replay);
    return stepped && check_hash(replay, error);
}

bool volley_replay_seek(volley_replay *replay, uint32_t tick, volley_error *error) {
    bool arrived = replay_seek(&replay->replay, &replay->timeline, tick, error);
    show_tick(replay);
    return arrived && check_hash(replay, error);
}

const uint8_t *volley_replay_save(volley_replay *replay, size_t *size, volley_error *error) {
    if (!save_write(&replay->timeline, &replay->save, error)) return NULL;
    *size = replay->save.size;
    return replay->save.bytes;
}

const volley_replay_status *volley_replay_get_status(const volley_replay *replay) {
    return &replay->status;
}

void *volley_replay_game(const volley_replay *replay) {
    return replay->timeline.game;
}
