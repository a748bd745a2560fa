// Matches that are made up offline.
#include "clients/cli/desync/scenario.h"

#include "proto/timeline/bot.h"
#include "proto/timeline/hash_chain.h"

#include <stdio.h>
#include <string.h>

enum { TOGETHER_TICKS_MAX = 60 };

#define PLAYING VOLLEY_SEAT_PLAYING
#define AWAY VOLLEY_SEAT_AWAY
#define EMPTY VOLLEY_SEAT_EMPTY

// Each seat drops and returns, drops and is given up, and is left outright. Seats 2 and 3 do as
// seats 0 and 1 do some phases later.
static const volley_presence TOUR[][VOLLEY_SEATS] = {
    {PLAYING, PLAYING},
    {PLAYING, AWAY},
    {PLAYING, PLAYING},
    {AWAY, PLAYING},
    [SCENARIO_SEAT_0_EMPTY] = {EMPTY, PLAYING},
    {PLAYING, PLAYING},
    [SCENARIO_SEAT_1_EMPTY] = {PLAYING, EMPTY},
    {PLAYING, PLAYING},
    {AWAY, PLAYING},
    {PLAYING, PLAYING},
    {PLAYING, AWAY},
    {PLAYING, EMPTY},
    {PLAYING, PLAYING},
    {EMPTY, PLAYING},
};
enum { PHASES = sizeof TOUR / sizeof *TOUR, LATER_PHASES = 5 };

static volley_presence presence_of(const struct scenario *scenario, uint32_t seats, int seat) {
    if (scenario->absence_ticks == 0 || seats == 1) return PLAYING;
    return TOUR[(scenario->phase + LATER_PHASES * (uint32_t)(seat / 2)) % PHASES][seat % 2];
}

static bool add_command(const struct scenario *scenario, struct timeline *timeline, int seat,
                        volley_error *error) {
    uint8_t bytes[VOLLEY_COMMAND_MAX];
    struct command_list *list = &timeline->commands[seat];
    struct command command = {(uint32_t)seat, list->count + 1, timeline->tick + 1, bytes};
    command.size = bot_choose_command(timeline->rules, timeline->game, seat, scenario->seed,
                                      command.tick, bytes);
    return command.size == 0 || commands_insert(list, &command) ||
           volley_fail(error, "out of memory");
}

uint32_t scenario_count_samples(const char *const *samples) {
    uint32_t count = 0;
    while (samples && samples[count]) count++;
    return count;
}

static void begin_phase(struct scenario *scenario, uint32_t tick) {
    if (tick > 1) scenario->phase = (scenario->phase + 1) % PHASES;
    const volley_presence *seats = TOUR[scenario->phase];
    uint32_t longest = scenario->absence_ticks;
    bool together = seats[0] == PLAYING && seats[1] == PLAYING;
    if (together && longest > TOGETHER_TICKS_MAX) longest = TOGETHER_TICKS_MAX;
    uint32_t shortening = hash_chain_extend(scenario->seed, tick) % (longest / 2 + 1);
    scenario->phase_ends_tick = tick + longest - shortening;
}

static bool add_player(struct scenario *scenario, struct timeline *timeline, int seat,
                       volley_error *error) {
    struct join join = {++scenario->joins, timeline->tick + 1, (uint32_t)seat};
    snprintf(join.player, sizeof join.player, "player %u", join.number);

    // The plainest match has no data. Others go round the samples, and a player with none.
    const char *const *samples = timeline->rules->sample_player_data;
    uint32_t count = scenario->absence_ticks ? scenario_count_samples(samples) : 0;
    const char *data = count > 0 ? samples[(scenario->seed + join.number) % (count + 1)] : NULL;
    if (!json_object_compact(data, "a sample of player data", join.data, sizeof join.data, error))
        return false;
    return joins_add(&timeline->joins, &join, error);
}

bool scenario_next_tick(struct scenario *scenario, struct timeline *timeline, volley_error *error) {
    uint32_t tick = timeline->tick + 1;
    bool may_change =
        scenario->absence_ticks > 0 && scenario->joins + VOLLEY_SEATS_MAX <= JOINS_MAX;
    if (may_change && tick >= scenario->phase_ends_tick) begin_phase(scenario, tick);

    for (int seat = 0; seat < (int)timeline->setup.seats; seat++) {
        volley_presence presence = presence_of(scenario, timeline->setup.seats, seat);
        bool joins = presence == PLAYING && inputs_presence(&scenario->inputs, seat) == EMPTY;
        if (joins && !add_player(scenario, timeline, seat, error)) return false;
        inputs_set_presence(&scenario->inputs, seat, presence);

        uint8_t *input = scenario->inputs.input[seat];
        if (presence != PLAYING || tick == 1)
            memset(input, 0, VOLLEY_INPUT_MAX);
        else if (scenario->mashes)
            bot_mash(timeline->rules, seat, scenario->seed, tick, input);
        else
            bot_choose(timeline->rules, timeline->game, seat, scenario->seed, tick, input);
        if (presence == PLAYING && tick > 1 && !add_command(scenario, timeline, seat, error))
            return false;
    }
    return true;
}
