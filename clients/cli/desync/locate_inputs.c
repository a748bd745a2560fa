// Finds which of the inputs that an experiment varied the state depends on.
//
// The match is played up to the experiment's tick with every input held still, and then with each
// one varied alone. An input is named only if its run differs from the still one, and both of them
// give their own result again: otherwise something else is changing, which no run here controls.
#include "clients/cli/desync/locate.h"
#include "host/modules/interpose.h"
#include "proto/timeline/hash_chain.h"

// An input need not show with every value that it takes.
enum { ROUNDS = 6 };

struct probe_result {
    uint64_t hash; // Of all the ticks. 0 if the game broke.
    input_set called;
};

struct probe {
    struct lab *lab;
    struct trial trial;
    struct probe_result result;
};

static void add_hash(void *context, struct timeline *game, uint64_t hash) {
    (void)game;
    struct probe *probe = context;
    probe->result.hash = hash_chain_extend(probe->result.hash, hash);
}

static void play_probe(void *context, struct buffer *output) {
    struct probe *probe = context;
    trial_play(&probe->lab->subject, &probe->trial);
    probe->result.called = interpose_functions_called();
    buffer_append(output, &probe->result, sizeof probe->result);
}

// This allocates nothing, so every run starts from the same heap.
static struct probe_result play(struct probe *probe, input_set varied, uint32_t round) {
    struct probe_result result = {0};
    probe->trial.varied = varied;
    probe->trial.round = round;
    lab_isolate(probe->lab, "varying inputs", play_probe, probe);
    lab_take_output(probe->lab, &result, sizeof result);
    return result;
}

static bool makes_a_difference(struct probe *probe, input_set input, uint32_t first_round,
                               uint64_t still) {
    for (uint32_t round = first_round; round < first_round + ROUNDS; round++) {
        uint64_t varied = play(probe, input, round).hash;
        if (varied == still) continue;
        return play(probe, input, round).hash == varied && play(probe, 0, round).hash == still;
    }
    return false;
}

input_set locate_in_inputs(struct lab *lab, enum experiment experiment, input_set suspects) {
    const struct outcome *outcome = &lab->subject.outcomes[experiment];
    if (!lab_is_isolated() || !suspects) return 0;

    // An experiment that varies no input has other games in it, which a probe must leave out.
    struct probe probe = {lab, {trial_inputs(experiment) ? experiment : EXPERIMENT_REPEAT}};
    probe.trial.stop_tick = outcome->kind == OUTCOME_DIFFERS ? outcome->tick : 0;
    probe.trial.is_probe = true;
    probe.trial.observer = (struct trial_observer){&probe, .reached = add_hash};
    struct probe_result still = play(&probe, 0, 0);
    suspects &= still.called | INPUTS_ADDRESSES | INPUTS_MEMORY;

    input_set shown = 0;
    for (input_set input = 1; input <= suspects; input <<= 1)
        if (suspects & input && makes_a_difference(&probe, input, outcome->round, still.hash))
            shown |= input;
    return shown;
}
