// What the parts of the `lua` game share.
//
// The game runs only in the sandbox, where each match has a memory of its own and only the
// timeline's writes last. So its state is in globals, a failed reload needs no cleaning up, and
// `draw` may change whatever it likes.
#ifndef SIM_LUA_GAME_H
#define SIM_LUA_GAME_H

#include "bs.h"
#include "sim/lua/frame.h"
#include "sim/lua/values.h"

// Opens the definition of an export.
#define EXPORT(result, name, parameters)  \
    VOLLEY_EXPORT result name parameters; \
    result name parameters

#define BUTTON_NAMES "a", "b", "x", "y", "l", "r", "left", "right", "up", "down"

enum { AIM_DELAY_TICKS_MAX = 60 };

// What main.lua's table says of the game.
struct properties {
    int width, height;             // Of the picture.
    int field_width, field_height; // Of the world in which patterns run.
    int aim_delay_ticks;
    int seats; // The most that a match may have.
};

// ---- files.c ----

struct pack_file {
    const char *name;
    const uint8_t *bytes;
    size_t size;
    uint32_t id;  // Changes with the bytes. Ids rise.
    bool is_copy; // A reload has brought the bytes, which are then freed with the file.
};

// Makes these the pack's files. Unless `must_copy`, the pack outlives the match. Returns the
// lowest id that a new or changed file can have.
uint32_t files_replace(const volley_pack *pack, bool must_copy);

// File number `index`, or NULL past the last.
const struct pack_file *files_at(size_t index);
const struct pack_file *files_find(const char *name);

// The file that argument `index` names. Raises an error if there is none.
const struct pack_file *files_check(lua_State *lua, int index);

// ---- interpreter.c ----

extern struct properties properties;

// While this is true, the scripts' top level runs only to be looked at, and changes no match.
extern bool is_dry_run;

// Replaces the interpreter with a new one, which has the libraries and has run no script.
void interpreter_open(void);

// Calls `body` with `context` as its one argument. An error comes back with its traceback, and with
// any bytes that a script has put in it. The sandbox mends those on their way out.
bool interpreter_protect(lua_CFunction body, void *context, volley_error *error);

// Says where the scripts are, or "". It is for after a trap, and leaves the interpreter unusable.
const char *interpreter_locate(void);

// Pushes a function of program.lua.
void interpreter_push_runtime(lua_State *lua, const char *name);

// Pushes a function of main.lua's table, or nothing and returns false.
bool interpreter_push_callback(lua_State *lua, const char *name);

// Takes main.lua's table from the top of the stack, and reads the properties from it.
void interpreter_set_game(lua_State *lua);

// As luaL_setfuncs, for functions that change the match, and so do nothing in a dry run.
void interpreter_set_effects(lua_State *lua, const luaL_Reg *functions);

// ---- traceback.c ----

// A message handler for `lua_pcall`.
int traceback_add(lua_State *lua);

// Lua's `coroutine.wrap`, but for an error's traceback, which begins inside the coroutine.
int traceback_wrap_coroutine(lua_State *lua);

// The frames of a thread, after those of the coroutines that it is running; or "".
const char *traceback_locate(lua_State *lua);

// ---- match.c ----

// Pushes the table `volley`.
void match_open_library(lua_State *lua);

// Gives a seat its name and its data, and pushes its table.
void match_seat_player(lua_State *lua, int seat, const volley_player *player);

// For `interpreter_protect`, with the address of an int.
int match_set_seats(lua_State *lua);

void match_begin_step(lua_State *lua, const volley_step *step);
void match_send_events(const volley_step *step);
void match_push_players(lua_State *lua);
void match_push_player(lua_State *lua, int seat);
volley_result match_result(void);
void match_list_stats(lua_State *lua, volley_stat *add, void *report);

// Calls the script's `position`.
bool match_position(lua_State *lua, int seat, double *x, double *y);

// Reads the table on top of the stack, which `bot` has returned.
volley_script_input match_read_input(lua_State *lua);

// ---- patterns.c ----

// NULL while the pack has no pattern.
extern bs_vm *patterns;

// Pushes the table `volley.patterns`.
void patterns_open_library(lua_State *lua);

// Loads each .bs file whose id is at least `first_id`.
bool patterns_load(uint32_t first_id, volley_error *error);
void patterns_seed(uint64_t seed);

// Runs the VM's tick. A pattern's error is raised as a script's.
void patterns_tick(lua_State *lua, const volley_step *step);

// Turns a script's y, which points down, into a pattern's, and back.
static inline double flip(double y) {
    return properties.field_height - y;
}

// ---- graphics.c ----

// Pushes the table `volley.graphics`.
void graphics_open_library(lua_State *lua);

// `volley.send`.
int graphics_send(lua_State *lua);

// Writes a frame to `bytes`, which has room for FRAME_BYTES_MAX, and returns its size.
size_t graphics_draw(const struct frame_request *request, const char *held_error, uint8_t *bytes);

// ---- json.c ----

// Pushes the value of a JSON text. Raises an error if it is malformed.
void json_push(lua_State *lua, const char *text);

// The same for each item of a list. Returns how many there are.
int json_push_each(lua_State *lua, const char *text);

// Pops a value, and writes it. Raises an error if it is not plain data.
void json_write(lua_State *lua, FILE *stream);

// ---- rules.c ----

// The error that has stopped the match, or "".
const char *rules_failure(void);

#endif
