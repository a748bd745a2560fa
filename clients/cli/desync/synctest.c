// `volley synctest`: two games on the same inputs, one of which rolls back on every tick.
#include "clients/cli/command.h"
#include "clients/cli/desync/report.h"
#include "host/records/pack_file.h"
#include "host/system/terminal.h"
#include "proto/timeline/bot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WARNINGS_SHOWN = 16, DEPTH_MAX = 120, RING = DEPTH_MAX + 1 };

struct synctest {
    progress bar;
    uint32_t warnings;
    struct timeline straight, rolled;
    struct tick_inputs inputs[RING];
    struct snapshot states[RING], again;
    uint32_t depth;
    uint64_t seed;
};

// As a client does, it first runs a tick on a wrong guess. Returns true with the first tick that
// then differs in `again`, or with a tick of 0 there.
static bool roll_back(struct synctest *t, volley_error *error) {
    uint32_t newest = t->straight.tick, good = newest > t->depth ? newest - t->depth : 0;
    struct tick_inputs guess = t->inputs[newest % RING];
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        for (size_t i = 0; i < t->rolled.rules->input_size; i++)
            guess.input[seat][i] ^= (uint8_t)(newest * 37 + i);
    if (!timeline_step(&t->rolled, &guess, NULL, error) ||
        !timeline_restore(&t->rolled, &t->states[good % RING], error))
        return false;

    while (t->rolled.tick < newest) {
        if (!timeline_step(&t->rolled, &t->inputs[(t->rolled.tick + 1) % RING], NULL, error) ||
            !timeline_save(&t->rolled, &t->again, error))
            return false;
        if (t->again.hash != t->states[t->again.tick % RING].hash) return true;
    }
    t->again.tick = 0;
    return true;
}

static void warn(void *context, const char *text) {
    struct synctest *t = context;
    if (++t->warnings > WARNINGS_SHOWN) return;
    progress_clear(&t->bar);
    terminal_write(stderr, text);
    fprintf(stderr, "%s  on tick %u\n", strchr(text, '\n') ? "" : "\n", t->straight.tick);
}

static bool play(struct synctest *t, uint32_t ticks, volley_error *error) {
    struct timeline *straight = &t->straight;
    struct tick_inputs inputs = {0};
    const struct listener listener = {.context = t, .warn = warn};
    if (straight->rules->trace) straight->rules->trace(straight->game);
    bool good = timeline_save(straight, &t->states[0], error);
    while (good && t->again.tick == 0 && straight->tick < ticks &&
           timeline_result(straight).outcome == VOLLEY_RUNNING) {
        bots_fill_inputs(straight, t->seed, &inputs);
        t->inputs[(straight->tick + 1) % RING] = inputs;
        good = timeline_step(straight, &inputs, &listener, error) &&
               timeline_save(straight, &t->states[straight->tick % RING], error) &&
               roll_back(t, error);
        progress_update(&t->bar, straight->tick, ticks, "tick %u", straight->tick);
    }
    progress_clear(&t->bar);
    return good;
}

static bool explain(struct synctest *t, bool json, const char *html, volley_error *error) {
    struct finding *finding = calloc(1, sizeof *finding);
    if (!finding) return volley_fail(error, "out of memory");
    finding->tick = finding->state_tick = t->again.tick;
    finding->verdict = VERDICT_ROLLBACK;
    const struct buffer states[2] = {t->states[t->again.tick % RING].state, t->again.state};
    const struct desync_report report = {finding, {"first", "again"}, NULL};
    bool good = finding_compare(finding, &t->straight, states, error);
    if (good && json) json_print_line(stdout, report_json(&report));
    if (good && !json) report_print(&report);
    good = good && (!html || report_write_html(&report, html, error));
    finding_free(finding);
    return good;
}

int command_synctest(const command_call *call) {
    struct synctest t = {.seed = 1};
    const char *pack = NULL, *html = NULL;
    int64_t ticks = 18000, depth = 8;
    bool json = false;
    const option table[] = {
        {NULL, "PACK", "A built-in pack, or a pack's folder", .text = &pack},
        {"pack", "NAME|DIR", "The same", .text = &pack},
        {"ticks", "N", "How long to play, unless the match ends first", .integer = &ticks, .min = 1,
         .max = TICK_MAX},
        {"depth", "TICKS", "How far each rollback goes", .integer = &depth, .min = 1,
         .max = DEPTH_MAX},
        {"seed", "S", "For the game and the bots", .u64 = &t.seed},
        {"json", NULL, "Print JSON", .flag = &json},
        {"html", "FILE", "Also write a page, if it finds a desync", .text = &html},
        {0},
    };
    int status = command_parse(call, table,
                               "The exit status is 1 when it finds a desync, or a script fails.");
    if (status != OPTIONS_PARSED) return status;

    volley_error error;
    t.depth = (uint32_t)depth;
    bool good = pack_start(call->rules, pack, t.seed, &t.straight, &error) &&
                timeline_open(&t.rolled, call->rules, t.straight.packs[0], t.seed, &error) &&
                play(&t, (uint32_t)ticks, &error);
    if (good && t.again.tick > 0) {
        good = explain(&t, json, html, &error);
    } else if (good) {
        printf(json ? "{\"tick\":null,\"fields\":[],\"ticks\":%u,\"hash\":\"%016" PRIx64 "\"}\n"
                    : "No desync in %u ticks, with a rollback on each. The last hash is %016" PRIx64
                      ".\n",
               t.straight.tick, t.again.hash);
    }
    status = !good              ? command_fail(call, "%s", error.message)
             : t.again.tick > 0 ? EXIT_FAILED
             : t.warnings > 0   ? command_fail(call, "the game warned of %u faults", t.warnings)
                                : EXIT_OK;
    for (size_t i = 0; i < RING; i++) buffer_free(&t.states[i].state);
    buffer_free(&t.again.state);
    timeline_close(&t.straight);
    timeline_close(&t.rolled);
    return status;
}
