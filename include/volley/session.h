// One player's or spectator's side of a match: prediction, rollback, resync and reconnection.
//
// A session does no I/O and reads no clock. Its host hands it messages and the time, and it calls
// back to send. Most games want volley/client.h, which is that host over ENet; use this header to
// read the match, or to bring a transport of your own.
//
// Times are microseconds on any clock that never goes back. Tick 0 is the state of a new game, and
// tick T is the state after T steps. Use a session from one thread at a time. From inside a
// callback, call only `volley_session_command` and the functions that take a const session.
#ifndef VOLLEY_SESSION_H
#define VOLLEY_SESSION_H

#include "volley/rules.h"

#ifdef __cplusplus
extern "C" {
#endif

#define VOLLEY_NAME_MAX 128 // Bytes in a match's or a player's name: any 32 characters of UTF-8.
#define VOLLEY_TOKEN_MAX 4096
#define VOLLEY_TICKET_SIZE 16
#define VOLLEY_MESSAGE_MAX 1100 // No message is longer, in either direction.

#define VOLLEY_SPECTATOR (-1)
#define VOLLEY_ANY_SEAT (-2)
#define VOLLEY_DELAY_AUTO (-1)

typedef struct volley_session volley_session;

// ---- Options ----

// Each event comes once as PREDICTED, which is when to play its sound, and later once more as
// CONFIRMED or WITHDRAWN. A rollback that produces the same event again does not repeat it.
//
// CONFIRMED says that the server ran the event, and is said once. The reverse does not hold: an
// event in ticks that a snapshot has skipped, after an outage or a desync, is withdrawn or never
// comes.
typedef enum volley_certainty {
    VOLLEY_PREDICTED,
    VOLLEY_CONFIRMED,
    VOLLEY_WITHDRAWN
} volley_certainty;

typedef enum volley_intent {
    VOLLEY_CREATE_OR_JOIN,
    VOLLEY_CREATE, // Refused, as "name_taken", if another has made a match of the name.
    VOLLEY_JOIN    // Refused, as "no_match", if there is none.
} volley_intent;

#define VOLLEY_FILE_HASH_DIGITS 64

// A file of a pack, apart from its bytes.
typedef struct volley_file_id {
    const char *name; // As in the pack. It is the server's word, so check it before use in a path.
    const char *hash; // BLAKE2b-256 of the bytes, in lower-case hex.
    size_t size;
} volley_file_id;

// Start from VOLLEY_SESSION_DEFAULTS, or `volley_session_defaults`. The session copies the strings.
typedef struct volley_session_options {
    size_t size; // Of this struct. Options of any other size are refused.

    int seat;               // From 0, or VOLLEY_ANY_SEAT or VOLLEY_SPECTATOR.
    uint32_t window_ticks;  // How far to predict past the server's last tick: 1 to 120.
    int input_delay_ticks;  // 0 to 15, or VOLLEY_DELAY_AUTO.
    uint32_t history_ticks; // The most states to keep as evidence of a desync: 1 to 600.
    uint32_t give_up_ms;    // Fail after this long without a server; 0 for never.
    const char *match;      // Required.
    const char *player;     // A name, for the partner and the server's log.
    const char *token;      // For a server that has a key.

    // A secret that holds the seat: random, and the same again to take the seat back after a
    // restart. volley_client draws one if it is all zero.
    uint8_t ticket[VOLLEY_TICKET_SIZE];

    // Each callback is optional, and gets `user` first.
    void *user;

    // Asks for this player's input, once a tick. `input` holds the last one, without its presses.
    // `game` is the newest predicted state, for a bot to look at.
    void (*input)(void *user, void *game, uint32_t tick, uint8_t *input);

    void (*event)(void *user, const volley_event *event, uint32_t tick, volley_certainty certainty);

    // Follows each step, also those of a rollback. `ticks_left` steps remain in this update, so the
    // two states to draw between are those with 1 and 0. Changing the game here causes a desync.
    void (*stepped)(void *user, void *game, uint32_t tick, uint32_t ticks_left);

    // Tick `tick` has run on final inputs; its hash may yet prove to be a desync. A snapshot can
    // skip ticks, or repeat some.
    void (*confirmed)(void *user, uint32_t tick, uint64_t hash);

    // How the match is to be, if this client is the one to create it. A server that has a key takes
    // none of these from a client: its backend sets a match up, and a token carries the data.
    const char *pack;        // The name of one of the server's packs; NULL for its default.
    const char *settings;    // A JSON object, for the rules' `configure`; or NULL.
    const char *player_data; // A JSON object, for the rules' `join`; or NULL.
    uint64_t seed;
    bool has_seed;

    // Plays each guest's seat, as `input` does this player's own: read a second pad here. Offline
    // it plays the other seats too, perhaps with the rules' `bot`, and without it those are empty.
    void (*other_input)(void *user, void *game, int seat, uint32_t tick, uint8_t *input);

    // Each line that a sandboxed game prints, when its tick first runs and not in a rollback.
    void (*print)(void *user, const char *line);

    volley_intent intent;

    // More of how the match is to be. With 0, the server decides. Offline, `seats` is two, or as
    // many as the game or the save has. `other_input` then plays further seats until there are
    // `min_players`, so with 1 only this player and the guests have seats. With 0, all are taken.
    uint32_t seats;
    uint32_t min_players; // The match begins once this many seats are ready.

    // More players at this machine, who share its simulation: up to VOLLEY_SEATS_MAX - 1. They take
    // the lowest free seats. A server that has a key takes them from the token instead.
    const volley_player *guests;
    size_t guest_count;

    // Offline only: continues from these bytes, in place of a new game. The save then gives the
    // pack and the settings, where the options name none.
    const uint8_t *save;
    size_t save_size;

    // Where volley_client looks for a file of the server's pack, before it downloads that.
    // `pack_folder` has files under their names in the pack, as the game ships them. `cache_folder`
    // keeps the files of large packs by their hash; NULL is the user's cache, and "" is none.
    const char *pack_folder, *cache_folder;

    // For a host that does that itself: see `volley_session_wanted_file`. `downloaded` is given
    // each file of a large pack that has come from the server.
    bool has_files;
    void (*downloaded)(void *user, const volley_file_id *file, const uint8_t *bytes);
} volley_session_options;

#define VOLLEY_SESSION_DEFAULTS                                                                    \
    {                                                                                              \
        sizeof(volley_session_options), VOLLEY_ANY_SEAT, 40, 0, 180, 60000, NULL, NULL, NULL, {0}, \
            NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, false, NULL, NULL,                  \
            VOLLEY_CREATE_OR_JOIN, 0, 0, NULL, 0, NULL, 0, NULL, NULL, false, NULL                 \
    }

// The same, for a language that cannot use the macro. `size` is that of the caller's struct.
VOLLEY_API void volley_session_defaults(volley_session_options *options, size_t size);

// ---- The transport ----

typedef enum volley_channel {
    VOLLEY_UNRELIABLE, // May be lost, doubled or reordered; must not wait behind the other.
    VOLLEY_RELIABLE    // Arrives whole and in order, for as long as the connection lasts.
} volley_channel;

// These may only read the session; report what came of them afterwards.
typedef struct volley_transport {
    void *context;

    // Abandons the connection, if there is one, and starts another. Nothing from the old one may be
    // handed to the session any more. Dial the status's `server`, unless that is "".
    void (*dial)(void *context);

    void (*send)(void *context, volley_channel channel, const uint8_t *bytes, size_t size);

    // Delivers what is reliable and queued, then closes. The session will not dial again.
    void (*hang_up)(void *context);
} volley_transport;

// ---- Driving a session ----

// Returns NULL, and says why, if an option is wrong. The first update dials.
VOLLEY_API volley_session *volley_session_create(const volley_rules *rules,
                                                 const volley_session_options *options,
                                                 const volley_transport *transport,
                                                 volley_error *error);

// A match with no server, driven by the same calls: every tick is confirmed as it runs. With a NULL
// `pack` it plays the built-in one that the options name, or the default. `match` is not needed.
VOLLEY_API volley_session *volley_session_create_offline(const volley_rules *rules,
                                                         const volley_pack *pack,
                                                         const volley_session_options *options,
                                                         volley_error *error);

// Sends nothing: without `volley_session_leave`, the server holds the seat for its grace time.
VOLLEY_API void volley_session_destroy(volley_session *session);

VOLLEY_API void volley_session_connected(volley_session *session, uint64_t now_us);
VOLLEY_API void volley_session_disconnected(volley_session *session, uint64_t now_us);
VOLLEY_API void volley_session_receive(volley_session *session, uint64_t now_us,
                                       volley_channel channel, const uint8_t *bytes, size_t size);

// Runs what is due: at most one rollback, the new ticks, one datagram. Call it each frame, after
// handing over the messages that have arrived. Returns when it next has work.
VOLLEY_API uint64_t volley_session_update(volley_session *session, uint64_t now_us);

// Asks for the match to be paused, or to go on, which happens when the server says so. A pause
// lasts until any player ends it, or until the server's limit.
VOLLEY_API void volley_session_pause(volley_session *session, bool paused);

// Sends up to VOLLEY_COMMAND_MAX bytes to the rules' `command`, for one of this session's seats. It
// is predicted with the seat's next input, and runs exactly once and in order on every peer,
// through loss, reconnection and a server's crash. A seat may send 30 a second, and 60 at once;
// each further 256 bytes count as another.
//
// Returns false, and sends nothing, if the match is not being played, or the command is past a
// limit. The status's `command_error` then says why.
VOLLEY_API bool volley_session_command(volley_session *session, int seat, const uint8_t *bytes,
                                       size_t size);

// Offline only: the game as it is now, for the options' `save` or a server's admin API. The bytes
// are valid until the next call of this, or the session's end. Returns NULL, and says why, on
// failure.
VOLLEY_API const uint8_t *volley_session_save(volley_session *session, size_t *size,
                                              volley_error *error);

// Gives up the seats, and hangs up.
VOLLEY_API void volley_session_leave(volley_session *session);

// With the options' `has_files`, the session asks its host for each file of the server's pack that
// the rules do not have built in. While the first returns a file, answer with the second, now or
// later: with its bytes, or with NULL to have it downloaded. Bytes of another hash count as NULL.
VOLLEY_API const volley_file_id *volley_session_wanted_file(const volley_session *session);
VOLLEY_API void volley_session_provide_file(volley_session *session, const uint8_t *bytes,
                                            size_t size);

// A build without zlib, such as wasm, leaves inflating to its host. After each receive, if the
// first returns bytes, inflate them (zlib format, to at most `*plain_size` bytes) and give the
// result to the second, or NULL if they are damaged, before handing over another message. The first
// may then have bytes again: a file and a snapshot can come in one message.
VOLLEY_API const uint8_t *volley_session_deflated(const volley_session *session, size_t *size,
                                                  size_t *plain_size);
VOLLEY_API void volley_session_inflated(volley_session *session, const uint8_t *bytes, size_t size);

// ---- Reading a session ----

typedef enum volley_phase {
    VOLLEY_CONNECTING,
    VOLLEY_WAITING, // In the match, which has not begun.
    VOLLEY_PLAYING,
    VOLLEY_RECONNECTING,
    VOLLEY_OVER,  // The last tick is confirmed, and agrees with the server's: see `result`.
    VOLLEY_LEFT,  // By `volley_session_leave`.
    VOLLEY_FAILED // Refused, or the server is gone: see `message`.
} volley_phase;

typedef struct volley_status {
    volley_phase phase;
    int seat; // VOLLEY_ANY_SEAT until the server has given one.
    bool paused;
    volley_presence presence[VOLLEY_SEATS_MAX];
    volley_result
        result; // Of the newest predicted state; once the session has ended, of the confirmed.

    // Why the session failed, or a sandboxed game trapped; else the server's notice, such as a
    // script that did not load; else
    // "".
    const char *message;

    uint32_t tick; // Of the state that `volley_session_game` is in.
    uint32_t confirmed_tick;
    uint64_t confirmed_hash;
    bool desynced; // The server found a mismatch, and its snapshot is on the way.

    // Where each player stood before the last update's rollback, minus where after it. Add it to an
    // offset that decays, and draw the partner there.
    float correction_x[VOLLEY_SEATS_MAX], correction_y[VOLLEY_SEATS_MAX];

    float round_trip_ms;
    float loss;                 // Of the server's recent datagrams, from 0 to 1.
    uint32_t input_delay_ticks; // In effect now.
    uint32_t rollback_ticks;    // The depth of the newest tick's rollback, or 0.

    uint32_t rollbacks, max_rollback;
    uint32_t stalled_ticks;   // Ticks that were due while the prediction window was full.
    uint32_t replaced_inputs; // This player's, which came too late.
    uint32_t desyncs, resyncs, reconnects;
    uint64_t bytes_up, bytes_down; // Of messages, without the transport's headers.

    volley_result confirmed_result; // At `confirmed_tick`.

    // The match, once the server has told. No text is ever NULL; ask again after each update.
    uint64_t instance; // Tells this match from others of its name.
    uint64_t seed;
    const char *pack;
    const char *settings;                  // A JSON object.
    const char *players[VOLLEY_SEATS_MAX]; // Who last took each seat, from the start on; or "".

    // The server's reason for its last refusal, as one word: "match_full", "token_expired". Else
    // "".
    const char *refusal;

    // Where a fleet has told this session to dial, in place of the address that it began with: a
    // HOST:PORT over ENet, and a URL over WebSocket. Else "".
    const char *server;

    int seats; // How many the match has; 0 until the server has told.
    int guest_count, guest_seats[VOLLEY_SEATS_MAX - 1];

    uint32_t pending_commands; // This session's, which have not been confirmed.

    // Why the last `volley_session_command` returned false, or why commands that it took were lost:
    // the seat was given up, or the session ended, before they were confirmed. Else "".
    const char *command_error;

    // Of the files that are being downloaded, or last were: bytes that have come, and all.
    uint32_t downloaded_bytes, download_bytes;
} volley_status;

// Lives as long as the session, and changes with it.
VOLLEY_API const volley_status *volley_session_status(const volley_session *session);

// The newest predicted state, to draw and not to change; NULL until the first snapshot. Ask again
// after each receive or update.
VOLLEY_API void *volley_session_game(const volley_session *session);

// How far `now_us` is from the newest tick towards the next, from 0 to 1.
VOLLEY_API float volley_session_fraction(const volley_session *session, uint64_t now_us);

#ifdef __cplusplus
}
#endif

#endif
