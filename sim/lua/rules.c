// The `lua` game as a `volley_rules`: each function calls the one of its name in main.lua's table.
//
// An error in a script stops its match, which then ends as abandoned with the error as its message.
// Under --watch the sandbox keeps the match open, and a reload lets it go on.
#include "sim/lua/game.h"

#include <string.h>

static volley_error failure;

const char *rules_failure(void) {
    return failure.message;
}

// The error is printed, since a match that stays open has no result in which to tell of it.
static void run_or_fail(lua_CFunction body, void *context) {
    if (!interpreter_protect(body, context, &failure)) puts(failure.message);
}

// Runs a part of the timeline, unless an error has stopped the match.
static void advance(lua_CFunction body, void *context) {
    if (!failure.message[0]) run_or_fail(body, context);
}

// A query cannot change the match, so its error is only printed.
static void query(lua_CFunction body, void *context) {
    volley_error error;
    if (!interpreter_protect(body, context, &error)) puts(error.message);
}

static void *context_of(lua_State *lua) {
    return lua_touserdata(lua, 1);
}

// ---- Packs ----

static int compile(lua_State *lua) {
    interpreter_push_runtime(lua, "compile");
    lua_call(lua, 0, 0);
    return 0;
}

static int start(lua_State *lua) {
    const uint64_t *seed = context_of(lua);
    interpreter_push_runtime(lua, "start");
    lua_pushinteger(lua, (lua_Integer)*seed);
    lua_call(lua, 1, 1);
    interpreter_set_game(lua);
    return 0;
}

static int collect_garbage(lua_State *lua) {
    lua_gc(lua, LUA_GCCOLLECT);
    return 0;
}

static bool open_and_compile(volley_error *error) {
    interpreter_open();
    return interpreter_protect(compile, NULL, error);
}

// The top level runs for each match, with its seed. A dry run here refuses a pack in which that
// fails. The interpreter that all matches start from is a second one, which has only compiled.
static void *load(const volley_pack *pack, volley_error *error) {
    if (!patterns_load(files_replace(pack, false), error)) return NULL;
    is_dry_run = true;
    bool good = open_and_compile(error) && interpreter_protect(start, &(uint64_t){0}, error) &&
                open_and_compile(error) && interpreter_protect(collect_garbage, NULL, error);
    is_dry_run = false;
    return good ? &properties : NULL;
}

static int start_and_check(lua_State *lua) {
    start(lua);
    interpreter_push_runtime(lua, "check");
    lua_call(lua, 0, 0);
    return 0;
}

static bool check(const void *content, const volley_pack *pack, volley_error *error) {
    (void)content, (void)pack;
    return interpreter_protect(start_and_check, &(uint64_t){0}, error);
}

static int merge_pack(lua_State *lua) {
    const volley_pack *pack = context_of(lua);
    volley_error error;
    interpreter_push_runtime(lua, "reload");
    interpreter_push_runtime(lua, "dry_run");
    lua_call(lua, 0, 1);
    if (!patterns_load(files_replace(pack, true), &error))
        return luaL_error(lua, "%s", error.message);
    compile(lua);
    interpreter_push_runtime(lua, "dry_run");
    lua_pushvalue(lua, -2);
    lua_call(lua, 1, 1);
    lua_call(lua, 2, 1);
    interpreter_set_game(lua);
    return collect_garbage(lua);
}

static bool reload(void *game, const volley_pack *pack, bool restoring, volley_error *error) {
    (void)game, (void)restoring;
    is_dry_run = true;
    bool good = interpreter_protect(merge_pack, (void *)pack, error);
    is_dry_run = false;
    failure.message[0] = '\0';
    return good;
}

// ---- The timeline ----

EXPORT(void, volley_seats, (int count)) {
    advance(match_set_seats, &count);
}

static void *create(const void *content, uint64_t seed) {
    patterns_seed(seed);
    advance(start, &seed);
    return (void *)content;
}

static int call_configure(lua_State *lua) {
    if (!interpreter_push_callback(lua, "configure"))
        return luaL_error(lua, "the table of main.lua has no function `configure`");
    json_push(lua, context_of(lua));
    lua_call(lua, 1, 1);
    if (lua_type(lua, -1) == LUA_TSTRING) return lua_error(lua);
    return 0;
}

static bool configure(void *game, const char *settings, volley_error *error) {
    (void)game;
    return failure.message[0] || interpreter_protect(call_configure, (void *)settings, error);
}

struct message {
    int seat;
    const void *content;
    size_t size;
};

static int call_join(lua_State *lua) {
    const struct message *join = context_of(lua);
    const bool is_wanted = interpreter_push_callback(lua, "join");
    match_seat_player(lua, join->seat, join->content);
    if (is_wanted) lua_call(lua, 1, 0);
    return 0;
}

// A stopped match still takes its players, who are there when a reload lets it go on.
static void join(void *game, int seat, const volley_player *player) {
    (void)game;
    run_or_fail(call_join, &(struct message){seat, player});
}

static int call_command(lua_State *lua) {
    const struct message *command = context_of(lua);
    if (!interpreter_push_callback(lua, "command")) return 0;
    match_push_player(lua, command->seat);
    lua_pushlstring(lua, command->content, command->size);
    lua_call(lua, 2, 0);
    return 0;
}

static void command(void *game, int seat, const uint8_t *bytes, size_t size) {
    (void)game;
    advance(call_command, &(struct message){seat, bytes, size});
}

static int call_step(lua_State *lua) {
    const volley_step *inputs = context_of(lua);
    if (inputs->seats > properties.seats)
        return luaL_error(lua, "main.lua has `seats = %d`, and this match was created with %d",
                          properties.seats, inputs->seats);
    match_begin_step(lua, inputs);
    if (!interpreter_push_callback(lua, "step"))
        return luaL_error(lua, "the table of main.lua has lost its function `step`");
    match_push_players(lua);
    lua_call(lua, 1, 0);
    patterns_tick(lua, inputs);
    return 0;
}

static bool step(void *game, const volley_step *inputs) {
    (void)game;
    advance(call_step, (void *)inputs);
    match_send_events(inputs);
    return true;
}

// ---- Queries ----

static volley_result result(const void *game) {
    (void)game;
    volley_result current = match_result();
    if (failure.message[0]) current.outcome = VOLLEY_ABANDONED;
    return current;
}

EXPORT(const char *, volley_failure, (const void *game)) {
    (void)game;
    return failure.message;
}

EXPORT(const char *, volley_on_trap, (void)) {
    return interpreter_locate();
}

struct report {
    volley_stat *add;
    void *result;
};

static int list_stats(lua_State *lua) {
    const struct report *report = context_of(lua);
    match_list_stats(lua, report->add, report->result);
    return 0;
}

static void stats(const void *game, volley_stat *add, void *context) {
    (void)game;
    query(list_stats, &(struct report){add, context});
}

struct placement {
    int seat;
    bool is_placed;
    double x, y;
};

static int call_position(lua_State *lua) {
    struct placement *place = context_of(lua);
    place->is_placed = match_position(lua, place->seat, &place->x, &place->y);
    return 0;
}

static bool position(const void *game, int seat, float *x, float *y) {
    (void)game;
    struct placement place = {seat};
    query(call_position, &place);
    *x = (float)place.x;
    *y = (float)place.y;
    return place.is_placed;
}

// ---- Bots ----

struct bot_turn {
    int seat;
    uint64_t seed;
    uint32_t tick;
    uint8_t *bytes; // Receives the input, or the command.
    size_t size;
};

// Each bot draws random numbers of its own. The match's come back when the call is undone.
static bool call_for_turn(lua_State *lua, const char *name, const struct bot_turn *turn) {
    if (!interpreter_push_callback(lua, name)) return false;
    interpreter_push_runtime(lua, "reseed");
    lua_pushinteger(lua, (lua_Integer)turn->seed);
    lua_pushinteger(lua, (lua_Integer)turn->tick * VOLLEY_SEATS_MAX + turn->seat);
    lua_call(lua, 2, 0);
    match_push_player(lua, turn->seat);
    lua_pushinteger(lua, (lua_Integer)turn->seed);
    lua_call(lua, 2, 1);
    return true;
}

// Without a `bot`, the sticks and the buttons change at random four times a second.
static volley_script_input random_input(const struct bot_turn *turn) {
    enum { HOLD_TICKS = VOLLEY_TICK_HZ / 4 };
    uint64_t bits = (turn->seed * VOLLEY_SEATS_MAX + (uint64_t)turn->seat) << 32;
    bits = (bits + turn->tick / HOLD_TICKS + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 31) * 0xBF58476D1CE4E5B9;
    volley_script_input input;
    memcpy(&input, &(uint64_t){bits ^ bits >> 29}, sizeof input);
    input.held &= (1 << FRAME_BUTTON_COUNT) - 1;
    input.pressed = turn->tick % HOLD_TICKS == 0 ? input.held : 0;
    return input;
}

static int call_bot(lua_State *lua) {
    const struct bot_turn *turn = context_of(lua);
    const volley_script_input input =
        call_for_turn(lua, "bot", turn) ? match_read_input(lua) : random_input(turn);
    memcpy(turn->bytes, &input, sizeof input);
    return 0;
}

static void bot(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    (void)game;
    query(call_bot, &(struct bot_turn){seat, seed, tick, input});
}

static int call_bot_command(lua_State *lua) {
    struct bot_turn *turn = context_of(lua);
    if (!call_for_turn(lua, "bot_command", turn) || !lua_toboolean(lua, -1)) return 0;
    if (lua_type(lua, -1) != LUA_TSTRING || lua_rawlen(lua, -1) > VOLLEY_COMMAND_MAX)
        return luaL_error(lua, "main.lua: `bot_command` must return a string of up to %d bytes",
                          VOLLEY_COMMAND_MAX);
    const char *text = lua_tolstring(lua, -1, &turn->size);
    memcpy(turn->bytes, text, turn->size);
    return 0;
}

static size_t bot_command(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *bytes) {
    (void)game;
    struct bot_turn turn = {seat, seed, tick, bytes};
    query(call_bot_command, &turn);
    return turn.size;
}

// ---- Saves ----

struct save {
    uint8_t *bytes;
    size_t capacity, size;
};

static int call_save(lua_State *lua) {
    struct save *save = context_of(lua);
    interpreter_push_runtime(lua, "encode_save");
    if (!interpreter_push_callback(lua, "save")) return 0;
    save->size = SIZE_MAX;
    lua_call(lua, 0, 1);
    lua_call(lua, 1, 1);
    const char *text = lua_tolstring(lua, -1, &save->size);
    if (save->size <= save->capacity) memcpy(save->bytes, text, save->size);
    return 0;
}

// The size is 0 with no `save`, and SIZE_MAX if it fails. Volley then keeps the whole state.
static size_t write_save(const void *game, uint8_t *bytes, size_t capacity) {
    (void)game;
    struct save save = {bytes, capacity};
    query(call_save, &save);
    return save.size;
}

static int call_load(lua_State *lua) {
    const struct message *save = context_of(lua);
    if (!interpreter_push_callback(lua, "load"))
        return luaL_error(lua, "the table of main.lua has no function `load`");
    interpreter_push_runtime(lua, "decode_save");
    lua_pushlstring(lua, save->content, save->size);
    lua_call(lua, 1, 1);
    lua_call(lua, 1, 1);
    if (lua_type(lua, -1) == LUA_TSTRING) return lua_error(lua);
    return 0;
}

static bool read_save(void *game, const uint8_t *bytes, size_t size, volley_error *error) {
    (void)game;
    return interpreter_protect(call_load, &(struct message){0, bytes, size}, error);
}

const volley_rules *volley_game(void) {
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = VOLLEY_SCRIPT_GAME,
        .seats = VOLLEY_SEATS_MAX,
        .input_size = sizeof(volley_script_input),
        .press_mask = {[offsetof(volley_script_input, pressed)] = UINT8_MAX, UINT8_MAX},
        .load = load,
        .check = check,
        .reload = reload,
        .create = create,
        .configure = configure,
        .join = join,
        .command = command,
        .step = step,
        .result = result,
        .stats = stats,
        .position = position,
        .bot = bot,
        .bot_command = bot_command,
        .write_save = write_save,
        .read_save = read_save,
        .compiler = VOLLEY_COMPILER ", " LUA_RELEASE,
    };
    return &RULES;
}
