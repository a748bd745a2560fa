// The part of a bundle that a client wrote: investigated, and its state played on from.
#include "host/records/bundle.h"

#include "proto/desync/finding.h"
#include "proto/timeline/bot.h"
#include "volley/shooter.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct bundle bundle;
    if (!bundle.has_evidence && !bundle_open(&bundle, "tests/fixtures/desync-1", NULL)) abort();
    struct evidence evidence = {0};
    struct wire wire = wire_reader(bytes, size);
    wire_evidence(&wire, (struct input_shape){VOLLEY_SEATS, 1}, &evidence);
    if (!wire_done(&wire)) return 0;

    struct finding *finding = calloc(1, sizeof *finding);
    finding_investigate(finding, volley_shooter_rules(), &bundle.match.replay, &evidence,
                        &bundle.server_state, NULL);
    finding_free(finding);

    struct timeline timeline;
    struct tick_inputs inputs = {0};
    replay_start(&bundle.match.replay, volley_shooter_rules(), &timeline, NULL);
    timeline_restore(
        &timeline, &(struct snapshot){1, .state = {(uint8_t *)evidence.state, evidence.state_size}},
        NULL);
    while (timeline.tick < 16) {
        bots_fill_inputs(&timeline, 1, &inputs);
        timeline_step(&timeline, &inputs, NULL, NULL);
        volley_shooter_look(timeline.game);
    }
    timeline_close(&timeline);
    return 0;
}
