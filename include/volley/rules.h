// The interface between Volley and a game: one table of functions, and the values that they take.
//
// Volley knows a game only through a `volley_rules`. Given one, it provides the server, prediction
// and rollback, replays and desync reports. The built-in shooter is such a table.
//
// Rules must be deterministic: the same pack, seed and steps give the same saved bytes on every
// machine. So they read no clock and no file, and keep nothing that changes outside of their game.
// `volley build` makes sandboxed rules, which need take no such care, and have no `save`, `restore`
// or `describe`. Different games may be used on different threads; one game is used by one thread
// at a time.
#ifndef VOLLEY_RULES_H
#define VOLLEY_RULES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// VOLLEY_EXPORT marks a function that other programs may call; VOLLEY_API marks Volley's own.
#if defined(_WIN32)
#define VOLLEY_EXPORT __declspec(dllexport)
#elif defined(__GNUC__)
#define VOLLEY_EXPORT __attribute__((visibility("default")))
#else
#define VOLLEY_EXPORT
#endif

#if defined(VOLLEY_SANDBOX) || (defined(_WIN32) && !defined(VOLLEY_BUILD_DLL))
#define VOLLEY_API
#else
#define VOLLEY_API VOLLEY_EXPORT
#endif

// Names the layouts in this header. Volley refuses a game that was built with another number, and
// says to rebuild it.
#define VOLLEY_RULES_ABI 3

#define VOLLEY_SEATS 2 // Of a game or a match that does not say.
#define VOLLEY_SEATS_MAX 4
#define VOLLEY_TICK_HZ 60
#define VOLLEY_INPUT_MAX 32
#define VOLLEY_COMMAND_MAX 1024

// Bytes of JSON, without the white space between its tokens. volley/json.h reads both.
#define VOLLEY_SETTINGS_MAX 1024
#define VOLLEY_PLAYER_DATA_MAX 512

// For `volley_rules.compiler`: names the compiler of the file that uses it.
#define VOLLEY_QUOTE_(number) #number
#define VOLLEY_QUOTE(number) VOLLEY_QUOTE_(number)
#if defined(__clang__)
#define VOLLEY_COMPILER "clang " __clang_version__
#elif defined(__GNUC__)
#define VOLLEY_COMPILER "gcc " __VERSION__
#elif defined(_MSC_VER)
#define VOLLEY_COMPILER "msvc " VOLLEY_QUOTE(_MSC_FULL_VER)
#else
#define VOLLEY_COMPILER "unknown"
#endif

// Why something failed, as one or more lines of UTF-8 for a person to read.
typedef struct volley_error {
    char message[1024];
} volley_error;

// Formats the message as printf does, and returns false. `error` may be NULL.
VOLLEY_API bool volley_fail(volley_error *error, const char *format, ...)
#ifdef __GNUC__
    __attribute__((format(printf, 2, 3)))
#endif
    ;

// ---- Packs ----

// A file of a pack. `name` is relative to the pack, with '/' between folders.
typedef struct volley_file {
    const char *name;
    const uint8_t *bytes;
    size_t size;
} volley_file;

enum {
    VOLLEY_PACK_FILES_MAX = 256,
    VOLLEY_PACK_NAME_MAX = 128,       // Of the pack, and of each file.
    VOLLEY_PACK_BYTES_MAX = 64 << 20, // All files together.
};

// A game's content. The server sends it to each client and stores it in each replay, so its bytes
// are untrusted.
typedef struct volley_pack {
    const char *name;
    const volley_file *files;
    size_t file_count;
} volley_pack;

// Puts a file of the pack's folder into the pack and returns it, or returns NULL if there is none.
// The file stays valid until `gather` returns.
typedef const volley_file *volley_ask(void *folder, const char *name);

// ---- Steps ----

// Who has taken a seat.
typedef struct volley_player {
    const char *name; // May be "".
    const char *data; // A JSON object, such as a hero and a loadout; "{}" if there is none.
} volley_player;

typedef enum volley_presence {
    VOLLEY_SEAT_EMPTY,   // Nobody has the seat, or its player gave it up.
    VOLLEY_SEAT_PLAYING, // The player is here.
    VOLLEY_SEAT_AWAY     // Held for a player who has dropped out: keep them out of harm's way.
} volley_presence;

// Something that happened once, for the game to play or show. It is not part of the state.
typedef struct volley_event {
    // Two events are the same event when these three are equal, even if a rollback moved it by a
    // few ticks. `type` and `id` are the game's own; `seat` is -1 where no player is concerned.
    uint32_t type, id;
    int32_t seat;

    float x, y, value;
} volley_event;

// All that one tick depends on, besides the state. A join or a leave is a change of `presence`
// from one step to the next. While a match is paused its ticks go on, but its game takes no steps.
typedef struct volley_step {
    volley_presence presence[VOLLEY_SEATS_MAX];
    uint8_t input[VOLLEY_SEATS_MAX][VOLLEY_INPUT_MAX];

    // Call `emit(listener, &event)` for each event of the tick. NULL when nobody listens.
    void (*emit)(void *listener, const volley_event *event);
    void *listener;

    // Call `warn(listener, text)` for a fault that the game plays through, such as a script's
    // error. The server logs it. NULL when nobody reads.
    void (*warn)(void *listener, const char *text);

    int seats; // How many this match has. The others are always empty.
} volley_step;

typedef enum volley_outcome {
    VOLLEY_RUNNING,
    VOLLEY_VICTORY,
    VOLLEY_DEFEAT,
    VOLLEY_ABANDONED // Never from the rules: the players left, or the server ended the match.
} volley_outcome;

// Whatever else a backend wants of a match goes in named stats.
typedef struct volley_result {
    volley_outcome outcome;
    uint64_t team_score, score[VOLLEY_SEATS_MAX];
} volley_result;

enum { VOLLEY_STATS_MAX = 1024, VOLLEY_STAT_NAME_MAX = 128, VOLLEY_TEAM = -1 };

// Adds a finite number to a match's result, for one seat or for VOLLEY_TEAM. The server logs a
// warning for one that is not finite, or is past these limits.
typedef void volley_stat(void *result, const char *name, int seat, double value);

// ---- Naming the fields of a state ----

typedef enum volley_type {
    VOLLEY_U8,
    VOLLEY_U16,
    VOLLEY_U32,
    VOLLEY_U64,
    VOLLEY_I32,
    VOLLEY_I64,
    VOLLEY_F32,
    VOLLEY_F64
} volley_type;

// `count` little-endian values that lie back to back at `offset` in a saved state. Reports call
// them `section.name` if `scalar`, else `section[id 881].name` by `ids`, else `section[3].name`,
// counting from `first_row`.
typedef struct volley_field {
    const char *section, *name;
    volley_type type;
    size_t offset, count;
    bool scalar;
    const uint32_t *ids;
    uint32_t first_row;
    const char *text; // Optional, when `count` is 1: the value as a person would write it.
} volley_field;

// The field and all that it points to are valid during the call only.
typedef void volley_visit(void *visitor, const volley_field *field);

// ---- The table ----

struct bs_vm;
struct volley_sandbox;

typedef struct volley_rules {
    uint32_t abi;     // VOLLEY_RULES_ABI
    const char *name; // Up to 32 bytes. Peers and replays must agree on it, and on `version`.
    uint32_t version; // Raise it whenever the same steps would give other bytes.

    // An input is this many bytes; all zero means "nothing held". Bits set in `press_mask` are
    // one-shot presses: never repeated by prediction. An input that has any, and arrives late, runs
    // whole on a later tick. For what must never be lost, such as a purchase, use `command`.
    size_t input_size;
    uint8_t press_mask[VOLLEY_INPUT_MAX];

    // The packs that are built in, the default first, ending in NULL. Optional.
    const volley_pack *const *packs;

    // Checks and compiles a pack, once for all the matches that play it, or returns NULL. It keeps
    // no pointer into `pack`. Optional, together with `unload`: without them `content` is NULL.
    void *(*load)(const volley_pack *pack, volley_error *error);
    void (*unload)(void *content);

    // A new game, or NULL when out of memory. `content` outlives it.
    void *(*create)(const void *content, uint64_t seed);
    void (*destroy)(void *game);

    // Runs one tick. Returns false only when out of memory, which ends this peer's match.
    bool (*step)(void *game, const volley_step *step);

    // Returns the size of the state, and writes it if `capacity` is enough. Equal states give equal
    // bytes: Volley's state hash is XXH3 of them.
    size_t (*save)(void *game, uint8_t *bytes, size_t capacity);

    // Takes bytes that were saved by a game of the same content, after the same reloads as this one
    // or only the first of them. They are untrusted: on failure, the game is as it was.
    bool (*restore)(void *game, const uint8_t *bytes, size_t size, volley_error *error);

    // Names every byte that `save` would write now, in order.
    void (*describe)(void *game, volley_visit *visit, void *visitor);

    // All that follows is optional.

    // How the match stands. The server ends it at the first tick that is not VOLLEY_RUNNING.
    volley_result (*result)(const void *game);

    // Takes a changed pack, before a step. It is called again if a rollback crosses that step. On
    // failure, the game is as it was. With `restoring`, the game is not at that step, and is about
    // to restore a later state: take the pack's code, and run none of it.
    bool (*reload)(void *game, const volley_pack *pack, bool restoring, volley_error *error);

    // Where a seat's player is, so that a client can smooth corrections. False if it is nowhere.
    bool (*position)(const void *game, int seat, float *x, float *y);

    // Plays a seat, for `volley bot` and `volley synctest`, and changes no state. `input` holds
    // the bot's last input and receives the next. Without it, bots press buttons at random.
    void (*bot)(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *input);

    // For desync reports. After `trace` the game may spend time and memory to note where things
    // come from. `explain` then writes what it knows of one row ("fired at boss.bs:41:7"), or
    // returns false.
    void (*trace)(void *game);
    bool (*explain)(void *game, const char *section, uint32_t row_id, char *text, size_t capacity);

    // Gives a VM the game's own builtins, so that `check`, `run` and the other tools for scripts
    // know them. Those play no game, so there `bs_call_user` gives NULL.
    bool (*add_builtins)(struct bs_vm *vm);

    // Gives a new game its match's settings, a JSON object, or refuses them and says why. The call
    // follows every `create` of a match that has settings, and comes before any step or restore, so
    // what it sets for good need not be in the state. Without it, settings are refused.
    bool (*configure)(void *game, const char *settings, volley_error *error);

    // A player has taken a seat, and is present from the next step at the earliest. This is part of
    // the timeline, as a step is, so keep in the state whatever you take from `player`. A player
    // who comes back to their seat does not join again. Read the data as untrusted.
    void (*join)(void *game, int seat, const volley_player *player);

    // Calls `add(result, ...)` for each figure that the studio's backend wants of a finished match.
    void (*stats)(const void *game, volley_stat *add, void *result);

    // Calls `ask(folder, name)` for each file that belongs to a pack. Only those are sent to
    // clients and stored in replays. Without it, a pack is every file of its folder that is not
    // hidden.
    void (*gather)(volley_ask *ask, void *folder);

    // For `volley check`: returns false, and says why, for a fault in a pack that `load` lets pass.
    bool (*check)(const void *content, const volley_pack *pack, volley_error *error);

    // Settings, and players' data, that `volley synctest` plays with. Each list ends in NULL.
    const char *const *sample_settings, *const *sample_player_data;

    // For desync reports: your own name for this build, such as a commit and a platform, and
    // VOLLEY_COMPILER. Each may have up to 255 bytes.
    const char *build, *compiler;

    // The most seats that a match of this game can have, up to VOLLEY_SEATS_MAX. 0 means
    // VOLLEY_SEATS.
    uint32_t seats;

    // Runs what a player has given to `volley_session_command`: a purchase, a ping, a line of chat.
    // This is part of the timeline. It comes after a tick's joins and before its step, during a
    // pause too, and each seat's commands run once and in order. Read the bytes as untrusted.
    void (*command)(void *game, int seat, const uint8_t *bytes, size_t size);

    // Goes with `bot`, and changes no state. Writes a command for this tick, of up to
    // VOLLEY_COMMAND_MAX bytes, and returns its size; or returns 0.
    size_t (*bot_command)(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *bytes);

    // A save format of the game's own, which later versions can read. Without these two, a save is
    // the state, and only this version with the same pack continues it.
    //
    // `write_save` returns the size, and writes if `capacity` is enough; or returns 0 to have the
    // state saved after all, or SIZE_MAX if it has failed. `read_save` is given a new game, after
    // `configure` and before any join. Its bytes are untrusted, and may be from any version. The
    // tick counts from 0 again, and all players join anew.
    size_t (*write_save)(const void *game, uint8_t *bytes, size_t capacity);
    bool (*read_save)(void *game, const uint8_t *bytes, size_t size, volley_error *error);

    // Leave this NULL. `volley build` sets it in the module that it makes: see volley/sandbox.h.
    const struct volley_sandbox *sandbox;
} volley_rules;

// A game's module is a shared library that defines this function, and need export nothing else.
VOLLEY_EXPORT const volley_rules *volley_game(void);

#ifdef __cplusplus
}
#endif

#endif
