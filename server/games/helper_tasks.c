// What the server has a game do in the helper process.
#include "server/games/helper_tasks.h"

#include "host/system/clock.h"
#include "proto/replay/replay.h"
#include "proto/timeline/bot.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>

enum {
    RERUN_STALL_S = 10,
    RERUN_TOTAL_S = 120,
    EVIDENCE_NICENESS = 10,
    EVIDENCE_AT_FULL_PRIORITY_US = 250000,
    TRIAL_STALL_S = 5,
    TRIAL_WALL_US = 1000000, // On a busy machine, a trial makes do with fewer ticks.
    TRIAL_TICKS = 30 * VOLLEY_TICK_HZ,
};

// A task's process ends when the task does, so no task frees anything.

// ---- Running a replay again ----

struct rerun_request {
    const struct served_game *game;
    uint32_t tick;
    enum rerun_purpose purpose;
};

// Follows the state in the reply.
struct rerun_trailer {
    uint64_t hash, revision;
};

static uint32_t keyframe_before(const struct replay *replay, uint32_t tick) {
    const struct packed *keyframes = (const void *)replay->keyframes.bytes;
    uint32_t found = 0;
    for (uint32_t i = 0; i < replay->keyframe_count && keyframes[i].tick <= tick; i++)
        found = keyframes[i].tick;
    return found;
}

static void give_way(int signal_number) {
    (void)signal_number;
    // NOLINTNEXTLINE(bugprone-signal-handler): it is one system call.
    setpriority(PRIO_PROCESS, 0, EVIDENCE_NICENESS);
}

// A usual rerun is short, and should not starve on a busy machine. One that goes on, as a loop
// without end would, must leave the processor to the server.
static void give_way_later(void) {
    signal(SIGPROF, give_way);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = EVIDENCE_AT_FULL_PRIORITY_US},
              NULL);
}

static bool run_from(const struct replay *replay, uint32_t first_tick,
                     const struct rerun_request *request, struct snapshot *snapshot,
                     volley_error *error) {
    struct timeline timeline;
    if (!replay_start(replay, request->game->rules, &timeline, error)) return false;
    if (!replay_seek(replay, &timeline, first_tick, error)) return false;
    while (timeline.tick < request->tick) {
        helper_note_progress();
        if (!replay_step(replay, &timeline, NULL, error)) return false;
    }
    if (!timeline_save(&timeline, snapshot, error)) return false;
    if (snapshot->hash == replay_hash(replay, snapshot->tick)) return true;
    return volley_fail(error, "running it again gives another hash at tick %u", snapshot->tick);
}

static bool rerun(const void *bytes, const struct buffer *input, struct buffer *reply,
                  volley_error *error) {
    const struct rerun_request *request = bytes;
    struct replay replay;
    if (request->purpose == RERUN_FOR_EVIDENCE) give_way_later();
    if (!replay_open(&replay, input->bytes, input->size, error)) return false;
    served_game_supply(request->game, &replay);
    if (request->tick == 0 || request->tick > replay.tick_count)
        return volley_fail(error, "the replay holds no tick %u", request->tick);

    // A game that leaves something out of its state goes astray from a keyframe, but not from 0.
    struct snapshot snapshot = {0};
    uint32_t keyframe = keyframe_before(&replay, request->tick);
    bool agreed = run_from(&replay, keyframe, request, &snapshot, error);
    if (!agreed && keyframe > 0) agreed = run_from(&replay, 0, request, &snapshot, error);
    if (!agreed) return false;

    const struct rerun_trailer trailer = {snapshot.hash, snapshot.revision};
    *reply = snapshot.state;
    return buffer_append(reply, &trailer, sizeof trailer) || volley_fail(error, "out of memory");
}

enum helper_outcome helper_rerun(struct helper *helper, const struct served_game *game,
                                 const struct buffer *replay, uint32_t tick,
                                 enum rerun_purpose purpose, struct snapshot *snapshot,
                                 volley_error *error) {
    struct rerun_request request = {game, tick, purpose};
    const struct helper_task task = {rerun,   &request,      sizeof request,
                                     *replay, RERUN_STALL_S, RERUN_TOTAL_S};
    struct rerun_trailer trailer;
    struct buffer *state = &snapshot->state;
    *snapshot = (struct snapshot){.tick = tick};
    enum helper_outcome outcome = helper_run(helper, &task, state, error);
    if (outcome != HELPER_DONE) return outcome;
    if (state->size < sizeof trailer) {
        volley_fail(error, "the game's code overwrote memory that is not its own");
        return HELPER_CRASHED;
    }
    state->size -= sizeof trailer;
    memcpy(&trailer, state->bytes + state->size, sizeof trailer);
    snapshot->hash = trailer.hash;
    snapshot->revision = (uint32_t)trailer.revision;
    return HELPER_DONE;
}

// ---- Measuring a pack ----

struct trial_request {
    struct pack *pack;
    uint32_t budget_us;
};

static bool play_trial(const void *bytes, const struct buffer *input, struct buffer *reply,
                       volley_error *error) {
    (void)input;
    const struct trial_request *request = bytes;
    struct timeline timeline;
    struct tick_inputs inputs = {0};
    struct snapshot snapshot = {0};
    if (!timeline_open(&timeline, request->pack->rules, request->pack, 1, error)) return false;

    const uint64_t end_us = clock_cpu_us() + request->budget_us;
    const uint64_t wall_end_us = clock_now_us() + TRIAL_WALL_US;
    double heaviest_us = 0;
    for (bool over = false; !over;) {
        uint64_t second_us = 0;
        uint32_t ticks = 0;
        for (; ticks < VOLLEY_TICK_HZ && !over; ticks++) {
            bots_fill_inputs(&timeline, 1, &inputs);
            uint64_t began_us = clock_cpu_us();
            if (!timeline_step(&timeline, &inputs, NULL, error)) return false;
            if (!timeline_save(&timeline, &snapshot, error)) return false;
            uint64_t ended_us = clock_cpu_us();
            second_us += ended_us - began_us;
            helper_note_progress();
            over = ended_us >= end_us || clock_now_us() >= wall_end_us ||
                   timeline.tick == TRIAL_TICKS ||
                   timeline_result(&timeline).outcome != VOLLEY_RUNNING;
        }
        double mean_us = (double)second_us / ticks;
        if (heaviest_us < mean_us) heaviest_us = mean_us;
    }
    return buffer_assign(reply, &heaviest_us, sizeof heaviest_us);
}

double helper_measure_tick_us(struct helper *helper, struct pack *pack, uint32_t budget_us) {
    const struct trial_request request = {pack, budget_us};
    const struct helper_task task = {play_trial, &request,      sizeof request,
                                     {0},        TRIAL_STALL_S, TRIAL_STALL_S};
    struct buffer reply = {0};
    double tick_us = 0;
    if (helper_run(helper, &task, &reply, NULL) == HELPER_DONE && reply.size == sizeof tick_us)
        memcpy(&tick_us, reply.bytes, sizeof tick_us);
    buffer_free(&reply);
    return tick_us;
}
