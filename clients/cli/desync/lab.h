// Makes experiments on one match, each in a process of its own. None of the game's code runs in
// this process, so that every experiment finds the game's statics as they were when it was loaded.
#ifndef CLIENTS_CLI_DESYNC_LAB_H
#define CLIENTS_CLI_DESYNC_LAB_H

#include "clients/cli/command.h"
#include "clients/cli/desync/trial.h"
#include "host/modules/isolate.h"
#include "host/system/terminal.h"
#include "proto/desync/finding.h"

enum { LAB_TIMEOUT_S = 20, LAB_TIMEOUT_MAX_S = 86400 };

// The row for --timeout in a command's table.
#define LAB_TIMEOUT_OPTION(seconds)                                               \
    {                                                                             \
        "timeout", "SECONDS", "Call the game hung when one tick takes this long", \
            .integer = (seconds), .min = 1, .max = LAB_TIMEOUT_MAX_S              \
    }

struct lab {
    struct subject subject;
    uint32_t timeout_s;
    struct buffer output; // Of the last job.
    progress bar;
    const char *activity; // For the bar.

    // Jobs now tamper with the game to find a place, so its complaints would only mislead.
    bool is_probing;
};

// For the command's game. The caller fills in the subject's match. NULL when out of memory.
struct lab *lab_create(const command_call *call, uint32_t timeout_s);
void lab_free(struct lab *lab);

// Runs any job under the lab's time limit, and leaves what it gave in `lab->output`.
struct isolate_result lab_isolate(struct lab *lab, const char *activity,
                                  void (*run)(void *context, struct buffer *output), void *context);

// Takes a value of this size off the end of the lab's output. False if the job left none.
bool lab_take_output(struct lab *lab, void *value, size_t size);

// For a job that did not return.
struct outcome lab_outcome_of_failure(const struct isolate_result *result);

// Some experiments are only for a bundle, or only for two builds.
bool lab_calls_for(const struct subject *subject, enum experiment experiment);

// Fills the subject's outcomes. A synctest stops at the first fault, and a desync only at a hang.
// Fails if not even the plain run could be started.
bool lab_experiment(struct lab *lab, volley_error *error);

// The plain run's state and that of an experiment that differed, compared. Notes the first field
// in the experiment's outcome. NULL if the difference did not come again.
struct finding *lab_compare(struct lab *lab, enum experiment experiment);

// What `finding_investigate` finds, or NULL.
struct finding *lab_investigate(struct lab *lab, const struct evidence *evidence,
                                const struct buffer *server_state, volley_error *error);

// This build's hash for the last tick, run in a fresh game from the state before it.
struct known_hash lab_run_last_tick(struct lab *lab, const struct buffer *state_before);

// Whether experiments here have new processes, with memory and the clock held still.
bool lab_is_isolated(void);

#endif
