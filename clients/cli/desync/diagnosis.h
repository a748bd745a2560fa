// All that is known of one desync or one failed synctest: the fields, the verdict and the place.
#ifndef CLIENTS_CLI_DESYNC_DIAGNOSIS_H
#define CLIENTS_CLI_DESYNC_DIAGNOSIS_H

#include "clients/cli/desync/locate.h"
#include "host/records/bundle.h"

struct diagnosis {
    const struct subject *subject; // With the outcome of each experiment.
    const struct bundle *bundle;   // NULL for a synctest.
    const char *sides[2];          // "server" and "client", say. They are also keys of the JSON.
    struct finding *finding;
    struct testimony testimony; // For a bundle.
    struct build builds[2];     // Of the two sides.
    struct ruling ruling;

    struct memory_place memory;
    struct static_place statics;
    input_set inputs; // Each is shown to reach the state.
    math_set math;
};

// Makes the experiments too. The lab must outlive the diagnosis, which is freed on failure as well.
bool diagnose_bundle(struct diagnosis *diagnosis, struct lab *lab, const struct bundle *bundle,
                     volley_error *error);

// From the outcomes that the lab has. Leaves `ruling.explanation` NULL if the match passed.
bool diagnose_match(struct diagnosis *diagnosis, struct lab *lab, volley_error *error);

void diagnosis_free(struct diagnosis *diagnosis);

#endif
