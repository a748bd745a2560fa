// Looks into a game whose rules `volley build` made: calls its functions and reads its memory.
//
//     volley_value self = {volley_sandbox_address(rules, game)}, ships;
//     if (volley_sandbox_call(rules, game, "list_ships", &self, 1, &ships, &error))
//         volley_sandbox_read(rules, game, (uint32_t)ships.integer, copy, sizeof copy, &error);
//
// Nothing here can cause a desync. What a call or a write changes lasts only until Volley next uses
// the game: until the session or the replay next runs, or a function of the rules is called.
//
// The game's pointers are 32-bit addresses in its own memory, and its `long` and `size_t` have 32
// bits too. For native rules, every function here fails.
#ifndef VOLLEY_SANDBOX_H
#define VOLLEY_SANDBOX_H

#include "rules.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { VOLLEY_ARGUMENTS_MAX = 16 };

// A number or an address. In an argument, set one field and leave the other 0: Volley converts it
// to the type that the function takes. A result has both. A 32-bit result is taken to be signed.
typedef struct volley_value {
    int64_t integer;
    double real;
} volley_value;

// The address that the rules' `create` returned, or 0.
VOLLEY_API uint32_t volley_sandbox_address(const volley_rules *rules, void *game);

// Calls a function that the game's source marks VOLLEY_EXPORT. `result` may be NULL. Fails if there
// is no such function, if it takes another number of arguments, or if it traps.
VOLLEY_API bool volley_sandbox_call(const volley_rules *rules, void *game, const char *name,
                                    const volley_value *arguments, size_t count,
                                    volley_value *result, volley_error *error);

// Each copies bytes, or fails if they do not all lie in the game's memory.
VOLLEY_API bool volley_sandbox_read(const volley_rules *rules, void *game, uint32_t address,
                                    void *bytes, size_t size, volley_error *error);
VOLLEY_API bool volley_sandbox_write(const volley_rules *rules, void *game, uint32_t address,
                                     const void *bytes, size_t size, volley_error *error);

// ---- Between a module and Volley ----

// A state that shares its unchanged blocks with the game and with other checkpoints.
typedef struct volley_checkpoint volley_checkpoint;

// What `volley build` puts in `volley_rules.sandbox`. A game never fills this in or calls it.
struct volley_sandbox {
    // The state hash of the game, and of bytes that `save` wrote.
    uint64_t (*hash)(void *game);
    uint64_t (*hash_saved)(const uint8_t *bytes, size_t size);

    // A checkpoint belongs to its game, and is released before that is destroyed.
    // `save_checkpoint` works as the rules' `save` does.
    volley_checkpoint *(*checkpoint)(void *game);
    void (*rewind)(void *game, volley_checkpoint *checkpoint);
    uint64_t (*hash_checkpoint)(volley_checkpoint *checkpoint);
    size_t (*save_checkpoint)(const volley_checkpoint *checkpoint, uint8_t *bytes, size_t capacity);
    void (*release)(volley_checkpoint *checkpoint);

    // As the rules' `describe`, but quick enough for a hash log: it names only sections.
    void (*describe_sections)(void *game, volley_visit *visit, void *visitor);

    // Says why the rules' `result` is VOLLEY_ABANDONED, and returns true, if the game has trapped.
    bool (*trapped)(void *game, volley_error *why);

    // Hands over each whole line that the game has printed since the last call. `print` may be
    // NULL.
    void (*take_output)(void *game, void (*print)(void *context, const char *line), void *context);

    uint32_t (*address)(void *game);
    bool (*call)(void *game, const char *name, const volley_value *arguments, size_t count,
                 volley_value *result, volley_error *error);
    bool (*read)(void *game, uint32_t address, void *bytes, size_t size, volley_error *error);
    bool (*write)(void *game, uint32_t address, const void *bytes, size_t size,
                  volley_error *error);

    // As the rules' `stats`, but returns false, and says why, if that traps.
    bool (*stats)(const void *game, volley_stat *add, void *result, volley_error *why);

    // As the rules' `create`. In a watched match, a failure that a reload could cure ends nothing.
    void *(*create)(const void *content, uint64_t seed, uint32_t seats, bool is_watched);
};

#ifdef __cplusplus
}
#endif

#endif
