// Hazards: a game that does what a sandbox must contain, or make alike on every machine.
//
// The setting `hazard` chooses what. Those that trap do so at TRAP_TICK, in a function of the same
// name. The setting `ticks` is the length of a match.
#include <assert.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <volley/json.h>

#define NOINLINE __attribute__((noinline))

enum { TRAP_TICK = 60, GROWTH_BYTES = 70000 };

static struct game {
    uint32_t tick, checksum;
    int32_t hazard, match_ticks;
    uint8_t last_input[VOLLEY_SEATS];
    char players[VOLLEY_SEATS][64];
} game;

// The compiler cannot know these values, so it leaves each fault in.
static volatile int32_t zero;
static void *volatile kept;

static void add_to_checksum(const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        game.checksum = game.checksum * 31 + ((const uint8_t *)bytes)[i];
}

// ---- Traps ----

NOINLINE static void write_past_memory(void) {
    *(volatile int *)(uintptr_t)(0x70000000 + zero) = 1;
}

NOINLINE static void divide_by_zero(void) {
    game.checksum /= (uint32_t)zero;
}

NOINLINE static void fail_assertion(void) {
    assert(zero == 1);
}

NOINLINE static void call_exit(void) {
    if (!zero) exit(3);
}

NOINLINE static void call_wild_pointer(void) {
    ((void (*)(void))(uintptr_t)(100000 + zero))();
    zero = 0;
}

NOINLINE static void loop_forever(void) {
    while (!zero) continue;
}

NOINLINE static void overflow_stack(void) {
    char frame[2000];
    kept = frame;
    if (!zero) overflow_stack();
    kept = NULL;
}

// This one uses none of the stack in the game's memory, and only the machine's own.
NOINLINE static void recurse_forever(void) {
    if (!zero) recurse_forever();
    zero = 0;
}

NOINLINE static void exhaust_memory(void) {
    while (!zero) kept = malloc(1 << 20);
}

// ---- What must be alike everywhere ----

// Processors differ in the sign of a new NaN, and in which operand's payload they pass on.
static void make_nans(void) {
    uint32_t payloads[] = {0x7F800001 + game.tick, 0xFFC00000 + game.checksum % 1000};
    float operands[2];
    memcpy(operands, payloads, sizeof operands);
    volatile float nothing = (float)zero, first = operands[0], second = operands[1];
    volatile double wide = first;
    const float floats[] = {nothing / (float)zero,
                            sqrtf(nothing - 1),
                            first + second,
                            second * first,
                            (float)(wide + 1),
                            floorf(first),
                            copysignf(1, nothing * INFINITY)};
    const double doubles[] = {wide, INFINITY - 1 / (double)nothing, wide / second, log(-1 - zero)};
    const int32_t converted = (int32_t)(first + second);
    add_to_checksum(floats, sizeof floats);
    add_to_checksum(doubles, sizeof doubles);
    add_to_checksum(&converted, sizeof converted);
}

// A wrong guess of an input grows the memory. Whatever it wrote there must be gone when the memory
// grows again.
static void grow_memory(uint8_t input) {
    if (input % 4 != 1) return;
    uint8_t *block = kept = malloc(GROWTH_BYTES);
    for (size_t at = 0; at < GROWTH_BYTES; at += GROWTH_BYTES / 4) {
        add_to_checksum((uint8_t *)kept + at, 1);
        block[at] = (uint8_t)(game.tick | 1);
    }
    add_to_checksum(&block, sizeof block);
}

// Each platform unwinds its own stack in another way.
static jmp_buf handler;

NOINLINE static void jump_from(uint32_t depth) {
    if (depth == 0) longjmp(handler, 1);
    jump_from(depth - 1);
    game.checksum = 0;
}

static void jump_and_return(void) {
    if (setjmp(handler) == 0) jump_from(game.tick % 9);
    game.checksum++;
}

// ---- The rules ----

enum { NONE, NANS, GROWTH, JUMPS, WRONG_PREDICTION, FIRST_TRAP };

static const char *const HAZARDS[] = {"none",
                                      "nans",
                                      "growth",
                                      "jumps",
                                      "wrong_prediction",
                                      "write_past_memory",
                                      "divide_by_zero",
                                      "fail_assertion",
                                      "call_exit",
                                      "call_wild_pointer",
                                      "loop_forever",
                                      "overflow_stack",
                                      "recurse_forever",
                                      "exhaust_memory",
                                      NULL};
static void (*const TRAPS[])(void) = {write_past_memory, divide_by_zero,    fail_assertion,
                                      call_exit,         call_wild_pointer, loop_forever,
                                      overflow_stack,    recurse_forever,   exhaust_memory};

static void *create(const void *content, uint64_t seed) {
    (void)content;
    game = (struct game){.checksum = (uint32_t)seed, .match_ticks = 3 * TRAP_TICK};
    return &game;
}

static bool configure(void *played, const char *settings, volley_error *error) {
    (void)played;
    return volley_json_choice(settings, "hazard", HAZARDS, &game.hazard, error) &&
           volley_json_integer(settings, "ticks", 1, 1000000, &game.match_ticks, error);
}

static void join(void *played, int seat, const volley_player *player) {
    (void)played;
    snprintf(game.players[seat], sizeof game.players[seat], "%s", player->name);
}

static bool step(void *played, const volley_step *inputs) {
    (void)played;
    game.tick++;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        uint8_t input = inputs->input[seat][0];
        if (game.hazard == GROWTH) grow_memory(input);
        // A bot never repeats an input, but its partner predicts that it does.
        if (game.hazard == WRONG_PREDICTION && game.tick == TRAP_TICK)
            assert(input != game.last_input[seat]);
        game.last_input[seat] = input;
        add_to_checksum(&input, sizeof input);
    }
    if (game.hazard == NANS) make_nans();
    if (game.hazard == JUMPS) jump_and_return();
    if (game.tick == TRAP_TICK - 1) printf("one tick is left before tick %d\n", TRAP_TICK);
    if (game.tick == TRAP_TICK && game.hazard >= FIRST_TRAP) TRAPS[game.hazard - FIRST_TRAP]();
    return true;
}

static volley_result result(const void *played) {
    (void)played;
    return (volley_result){game.tick < (uint32_t)game.match_ticks ? VOLLEY_RUNNING : VOLLEY_VICTORY,
                           game.checksum};
}

static void bot(void *played, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    (void)played, (void)seed;
    input[0] = (uint8_t)(1 + (tick + (uint32_t)seat) % 200);
}

const volley_rules *volley_game(void) {
    static const char *const SETTINGS[] = {"{\"hazard\":\"nans\"}", "{\"hazard\":\"growth\"}",
                                           NULL};
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = "hazards",
        .input_size = 1,
        .create = create,
        .configure = configure,
        .join = join,
        .step = step,
        .result = result,
        .bot = bot,
        .sample_settings = SETTINGS,
    };
    return &RULES;
}

// ---- For front ends, which may be as careless as they like ----

// Returns the address of the tick and the checksum, after it has changed the checksum.
VOLLEY_EXPORT uint32_t *hazards_tamper(struct game *played, uint32_t checksum) {
    played->checksum = checksum;
    kept = malloc(GROWTH_BYTES);
    return &played->tick;
}

VOLLEY_EXPORT double hazards_multiply(float first, double second) {
    return first * second;
}

VOLLEY_EXPORT int64_t hazards_negate(int64_t value) {
    return -value;
}

VOLLEY_EXPORT const char *hazards_player(int seat) {
    return game.players[seat];
}

VOLLEY_EXPORT void hazards_hang(void) {
    game.checksum++;
    loop_forever();
}
