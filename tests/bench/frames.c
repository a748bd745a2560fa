// Usage: bench-frames HOST:PORT MATCH
// Plays both seats, and changes both inputs on every tick, so that every prediction is wrong.
// Prints how many updates rolled back by 8 ticks, and the median of their microseconds of CPU.
#include "bs.h"
#include "tests/bench/measure.h"
#include "volley/client.h"
#include "volley/shooter.h"

enum { WARM_TICKS = 300, SAMPLES = 300, LAST_TICK = 900, ROLLBACK_TICKS = 8 };

static double samples[SAMPLES + VOLLEY_SEATS];
static size_t sample_count;

// No two ticks of a rollback have the same input.
static void wander(void *user, void *game, uint32_t tick, uint8_t *input) {
    (void)user, (void)game;
    input[0] = (uint8_t)(tick % 16);
}

// Returns the client's tick. The VM leaves some work until a front end asks for its bullets, so
// that is part of a frame.
static uint32_t update(volley_client *client) {
    const volley_status *status = volley_session_status(volley_client_session(client));
    uint32_t rollbacks = status->rollbacks, tick = status->tick;
    double start_us = thread_cpu_us();
    volley_client_update(client);
    void *game = volley_session_game(volley_client_session(client));
    if (game) bs_bullets(volley_shooter_look(game)->vm);
    double spent_us = thread_cpu_us() - start_us;
    if (status->phase >= VOLLEY_OVER || status->desyncs > 0) give_up("the match did not go on");

    bool rolled_back = status->rollbacks > rollbacks && status->rollback_ticks == ROLLBACK_TICKS;
    if (tick >= WARM_TICKS && status->tick == tick + 1 && rolled_back)
        samples[sample_count++] = spent_us;
    return status->tick;
}

static int compare(const void *first, const void *second) {
    double difference = *(const double *)first - *(const double *)second;
    return (difference > 0) - (difference < 0);
}

int main(int argc, char **argv) {
    if (argc < 3) give_up("expected a server and a match");
    volley_client *clients[VOLLEY_SEATS];
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        volley_error error;
        volley_session_options options = VOLLEY_SESSION_DEFAULTS;
        options.match = argv[2];
        options.seat = seat;
        options.input = wander;
        clients[seat] = volley_client_open(volley_shooter_rules(), argv[1], &options, &error);
        if (!clients[seat]) give_up(error.message);
    }

    // A game updates once a frame, so that one update holds all of a frame's work.
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (uint32_t tick = 0; sample_count < SAMPLES && tick < LAST_TICK; await_frame(&due))
        for (int seat = 0; seat < VOLLEY_SEATS; seat++) tick = update(clients[seat]);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) volley_client_close(clients[seat]);

    qsort(samples, sample_count, sizeof *samples, compare);
    printf("%zu %.1f\n", sample_count, samples[sample_count / 2]);
    return 0;
}
