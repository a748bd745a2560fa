// Stand-ins for the C library's clocks and sources of chance. A result that is held still follows
// from the tick, and from how many calls the game has made in it.
#include "host/modules/interpose_results.h"

#include "host/modules/redirect.h"
#include "proto/timeline/hash_chain.h"
#include "proto/wire/tick_inputs.h"

#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

// A game may have threads.
struct results {
    input_set varied;
    uint64_t seed;
    _Atomic input_set called;
    _Atomic uint64_t steady_ns, erratic_ns;
    _Atomic uint64_t draws; // The tick is in the upper half.
};

// On the heap, so that it is not taken for a static of a game that is linked into this program.
static struct results *self;

// ---- The clocks ----

// A clock moves with every reading, so that a loop which waits for it ends.
static struct timespec read_clock(enum hidden_input function) {
    self->steady_ns += 1000;
    uint64_t now_ns = self->steady_ns;
    if (self->varied & function) {
        uint64_t chance = hash_chain_extend(self->seed, self->erratic_ns);
        self->erratic_ns += 1000 + (chance >> (30 + chance % 24)); // Up to seconds.
        now_ns = self->erratic_ns;
    }
    self->called |= function;
    return (struct timespec){(time_t)(now_ns / 1000000000), (long)(now_ns % 1000000000)};
}

static time_t replace_time(time_t *seconds) {
    time_t now = read_clock(INPUT_TIME).tv_sec;
    if (seconds) *seconds = now;
    return now;
}

static clock_t replace_clock(void) {
    struct timespec now = read_clock(INPUT_CLOCK);
    return (clock_t)((uint64_t)now.tv_sec * CLOCKS_PER_SEC + (uint64_t)now.tv_nsec / 1000);
}

static int replace_clock_gettime(clockid_t clock, struct timespec *now) {
    (void)clock;
    *now = read_clock(INPUT_CLOCK_GETTIME);
    return 0;
}

static int replace_timespec_get(struct timespec *now, int base) {
    *now = read_clock(INPUT_TIMESPEC_GET);
    return base;
}

static int replace_gettimeofday(struct timeval *now, void *zone) {
    (void)zone;
    struct timespec exact = read_clock(INPUT_GETTIMEOFDAY);
    if (now) *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    return 0;
}

// ---- Chance ----

static uint32_t draw(enum hidden_input function) {
    self->called |= function;
    return (uint32_t)hash_chain_extend(self->varied & function ? self->seed : 0, self->draws++);
}

static void draw_bytes(enum hidden_input function, uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)draw(function);
}

static int replace_rand(void) {
    return (int)(draw(INPUT_RAND) >> 1);
}

static long replace_random(void) {
    return (long)(draw(INPUT_RANDOM) >> 1);
}

static double replace_drand48(void) {
    return draw(INPUT_DRAND48) * 0x1p-32;
}

static long replace_lrand48(void) {
    return (long)(draw(INPUT_LRAND48) >> 1);
}

static long replace_mrand48(void) {
    return (int32_t)draw(INPUT_MRAND48);
}

static ssize_t replace_getrandom(void *bytes, size_t size, unsigned flags) {
    (void)flags;
    draw_bytes(INPUT_GETRANDOM, bytes, size);
    return (ssize_t)size;
}

static int replace_getentropy(void *bytes, size_t size) {
    draw_bytes(INPUT_GETENTROPY, bytes, size);
    return 0;
}

static uint32_t replace_arc4random(void) {
    return draw(INPUT_ARC4RANDOM);
}

static uint32_t replace_arc4random_uniform(uint32_t below) {
    return below ? draw(INPUT_ARC4RANDOM_UNIFORM) % below : 0;
}

// The id is above any that Linux gives out, so a signal that a game sends to it reaches nobody.
static pid_t replace_getpid(void) {
    self->called |= INPUT_GETPID;
    return (pid_t)(1 << 23 | (self->varied & INPUT_GETPID ? self->seed % (1 << 22) : 0));
}

// ---- Starting ----

static void replace_clocks(void) {
    static const struct redirection ROWS[] = {
        REDIRECTION(time),         REDIRECTION(clock),        REDIRECTION(clock_gettime),
        REDIRECTION(timespec_get), REDIRECTION(gettimeofday),
    };
    redirect_calls(ROWS, sizeof ROWS / sizeof *ROWS);
}

static void replace_chance(void) {
    static const struct redirection ROWS[] = {
        REDIRECTION(rand),       REDIRECTION(random),     REDIRECTION(drand48),
        REDIRECTION(lrand48),    REDIRECTION(mrand48),    REDIRECTION(getrandom),
        REDIRECTION(getentropy), REDIRECTION(arc4random), REDIRECTION(arc4random_uniform),
        REDIRECTION(getpid),
    };
    redirect_calls(ROWS, sizeof ROWS / sizeof *ROWS);
}

void interpose_results_start(const struct conditions *conditions) {
    if (!self) {
        self = calloc(1, sizeof *self);
        if (!self) abort();
        replace_clocks();
    }
    if (conditions->replaces_chance) replace_chance();
    self->varied = conditions->varied;
    self->seed = conditions->seed;
    self->erratic_ns += hash_chain_extend(conditions->seed, 0) >> 12; // Up to some weeks.
}

void interpose_results_prepare(uint32_t tick) {
    self->steady_ns = (uint64_t)tick_to_us(tick) * 1000;
    self->draws = (uint64_t)tick << 32;
}

input_set interpose_functions_called(void) {
    return self->called;
}
