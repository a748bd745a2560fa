// Plays a replay, forwards and by seeking.
//
//     volley_replay *replay = volley_replay_open(&rules, bytes, size, &error);
//     const volley_replay_status *status = volley_replay_get_status(replay);
//     while (status->tick < status->tick_count && volley_replay_step(replay, NULL, NULL, &error))
//         draw(volley_replay_game(replay));
//     volley_replay_close(replay);
//
// A replay does no I/O. Use it from one thread at a time.
#ifndef VOLLEY_REPLAY_H
#define VOLLEY_REPLAY_H

#include "rules.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct volley_replay volley_replay;

// No text is ever NULL.
typedef struct volley_replay_status {
    uint32_t tick; // Of the state that `volley_replay_game` is in.
    uint32_t tick_count;

    // As they are at `tick`.
    bool paused;
    volley_presence presence[VOLLEY_SEATS_MAX];
    const char *players[VOLLEY_SEATS_MAX];

    const char *match, *pack;
    const char *settings; // A JSON object.
    uint64_t instance, seed, started_unix_s;

    volley_result result; // At the end. VOLLEY_RUNNING if the replay has no end.
    bool cut_short;       // The bytes end inside a record, as when a server was killed.
    bool damaged;         // Something after `tick_count` is not as it was written.

    const char *message; // Why a sandboxed game has trapped, if it has by `tick`; else "".

    int seats;
    uint64_t continues; // The instance from whose save this match began, or 0.
} volley_replay_status;

// Copies the bytes, and starts at tick 0. Returns NULL, and says why, if they are no replay of this
// game and version. One that is cut short or damaged opens, and plays as far as it is whole.
VOLLEY_API volley_replay *volley_replay_open(const volley_rules *rules, const uint8_t *bytes,
                                             size_t size, volley_error *error);
VOLLEY_API void volley_replay_close(volley_replay *replay);

// Runs the next tick, and calls `event(user, ...)` for each of its events, unless that is NULL.
//
// This and `volley_replay_seek` return false past the end. They also do if the game comes to
// another state than was recorded; the replay is then at the tick asked for all the same, and can
// go on.
VOLLEY_API bool volley_replay_step(volley_replay *replay,
                                   void (*event)(void *user, const volley_event *event), void *user,
                                   volley_error *error);

// Goes to any tick from 0 to `tick_count`, from the nearest keyframe if the build has zlib.
VOLLEY_API bool volley_replay_seek(volley_replay *replay, uint32_t tick, volley_error *error);

// A save of the state at the replay's tick, as `volley_session_save` gives one.
VOLLEY_API const uint8_t *volley_replay_save(volley_replay *replay, size_t *size,
                                             volley_error *error);

// Lives as long as the replay, and changes with it.
VOLLEY_API const volley_replay_status *volley_replay_get_status(const volley_replay *replay);

// To draw and not to change. Ask again after each seek.
VOLLEY_API void *volley_replay_game(const volley_replay *replay);

#ifdef __cplusplus
}
#endif

#endif
