// Scribbler: a game that writes to its memory in every way that the instrumenter treats apart, and
// asserts what the sandbox promises of longjmp, clocks, chance and files.
#include <assert.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <volley/rules.h>

#define NOINLINE __attribute__((noinline))

enum { ARENA_BYTES = 1 << 20, MATCH_TICKS = 300, HOARD_INPUT = 255, HOARD_BYTES = 17 << 20 };

struct __attribute__((packed)) record {
    uint8_t flag;
    uint16_t count;
    uint64_t wide;
    char gap[1000];
    double real;
    float narrow;
    char far_gap[3000];
    uint32_t last;
};

static uint8_t *arena, *volatile hoard;
static uint32_t *lives, score, tick;
static uint64_t chance;
static jmp_buf outer, inner;

static uint32_t below(uint32_t limit) {
    chance = chance * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(chance >> 33) % limit;
}

// A place whose first stores lie across the end of a block about as often as not.
static void *anywhere(void) {
    uint32_t block = 1 + below(ARENA_BYTES / 1024 - 16);
    return arena + block * 1024 - (uintptr_t)arena % 1024 - (below(2) ? below(12) : below(1024));
}

NOINLINE static void write_fields(volatile struct record *record, uint32_t choice) {
    if (choice & 1) record->flag = (uint8_t)tick;
    if (choice & 2) record->wide = chance;
    if (choice & 4) record = anywhere();
    record->count++;
    if (choice & 8) record->real = tick * 0.5;
    if (choice & 16) record->narrow = (float)tick;
    if (choice & 32) record->last = ~tick;
}

NOINLINE static void write_in_a_loop(volatile uint8_t *at, uint32_t stride) {
    *at = 1;
    for (uint32_t left = below(4); left > 0; left--) *(at += stride) = (uint8_t)tick;
}

NOINLINE static int descend(int depth, jmp_buf target) {
    volatile char frame[200] = {(char)depth};
    if (depth == 0) longjmp(target, 7);
    return descend(depth - 1, target) + frame[0];
}

// The inner jump is caught here, and the outer one passes through.
NOINLINE static void jump_twice(void) {
    int (*volatile through_pointer)(int, jmp_buf) = descend;
    if (setjmp(inner) == 0) descend(3, inner);
    through_pointer(20, outer);
    abort();
}

static void check_promises(void) {
    volatile int passes = 0;
    int value = setjmp(outer);
    if (passes++ < 100) jump_twice(); // These would overflow the stack if they did not free it.
    assert(value == 7);

    struct timespec now;
    assert(clock_gettime(CLOCK_MONOTONIC, &now) == 0 && now.tv_sec == tick / VOLLEY_TICK_HZ);
    assert(time(NULL) == now.tv_sec);
    assert(!fopen("/etc/passwd", "r") && !fopen("notes", "w") && !getenv("PATH"));
}

static void *create(const void *content, uint64_t seed) {
    (void)content, (void)seed;
    arena = malloc(ARENA_BYTES);
    lives = calloc(4, sizeof *lives);
    lives[2] = 3;
    getentropy(&chance, sizeof chance);
    printf("created, with %s\n", "a line");
    return arena;
}

static bool step(void *game, const volley_step *inputs) {
    (void)game;
    tick++;
    score += 10;
    chance += inputs->input[0][0] + inputs->input[1][0];
    check_promises();
    write_fields(anywhere(), below(64));
    write_in_a_loop(anywhere(), below(3000));
    memset(anywhere(), (int)tick, below(2) ? below(5000) : 1020 + below(8));
    memmove(anywhere(), anywhere(), below(5000));
    if (inputs->input[0][1] == HOARD_INPUT) memset(hoard = malloc(HOARD_BYTES), 1, HOARD_BYTES);
    return true;
}

// This writes too, which must be undone.
static volley_result result(const void *game) {
    (void)game;
    write_fields(anywhere(), 63);
    return (volley_result){tick < MATCH_TICKS ? VOLLEY_RUNNING : VOLLEY_VICTORY, score};
}

static void bot(void *game, int seat, uint64_t seed, uint32_t at_tick, uint8_t *input) {
    (void)game, (void)seat, (void)seed, (void)at_tick;
    input[0] = (uint8_t)below(3);
}

VOLLEY_EXPORT uint32_t *scribbler_lives(void) {
    return lives;
}

VOLLEY_EXPORT uint32_t *scribbler_score(void) {
    return &score;
}

const volley_rules *volley_game(void) {
    static const volley_rules RULES = {.abi = VOLLEY_RULES_ABI,
                                       .name = "scribbler",
                                       .input_size = 2,
                                       .create = create,
                                       .step = step,
                                       .result = result,
                                       .bot = bot};
    return &RULES;
}
