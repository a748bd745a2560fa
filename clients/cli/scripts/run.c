// `volley run`: a script with no window.
#include "clients/cli/scripts/script_host.h"
#include "host/system/clock.h"
#include "host/system/interrupt.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { WATCH_INTERVAL_US = 200000 };

struct run_request {
    const char *path;
    int64_t ticks;
    bool hash, profile, watch;
};

static bool run_started(struct script_host *host, const command_call *call,
                        const struct run_request *request) {
    struct profile profile = {0};
    if (request->profile) {
        profile_start(&profile, host->vm);
        host->profile = &profile;
    }
    bool good = script_host_run(host, request->ticks) == 0;
    host->profile = NULL;
    script_host_print_counts(host);
    if (request->hash) printf("hash %016" PRIx64 "\n", bs_state_hash(host->vm));
    if (request->profile && !profile_finish(&profile)) {
        command_fail(call, "out of memory for the profile");
        return false;
    }
    return good;
}

static bool run_once(struct script_host *host, const command_call *call,
                     const struct run_request *request) {
    bool good = script_host_start(host, call, request->path);
    if (good) good = run_started(host, call, request);
    fflush(stdout);
    script_host_close(host);
    return good;
}

// Returns once the script or an import has changed, and has then stayed the same for one interval.
static void await_change(const struct script_host *host, const command_call *call,
                         const char *path) {
    for (uint64_t last = host->sources; !interrupted();) {
        struct script_host probe = {.quiet = true};
        clock_sleep_us(WATCH_INTERVAL_US);
        if (script_host_open(&probe, call)) script_host_load(&probe, call, path);
        script_host_close(&probe);
        if (probe.sources == last && last != host->sources) return;
        last = probe.sources;
    }
}

int command_run(const command_call *call) {
    struct script_host host = SCRIPT_HOST_DEFAULTS;
    struct run_request request = {.ticks = 600};
    const option table[] = {
        {NULL, "FILE", "The script; - is standard input", .text = &request.path, .required = true},
        SCRIPT_HOST_OPTIONS(host),
        {"ticks", "N", "How long to run", .integer = &request.ticks, .max = 1e12},
        {"hash", NULL, "Print the hash of the last state", .flag = &request.hash},
        {"profile", NULL, "Print instructions and bullets by function and line, and the worst tick",
         .flag = &request.profile},
        {"watch", NULL, "Run it again whenever it or an import is saved", .flag = &request.watch},
        {0},
    };
    int status = command_parse(
        call, table,
        "The script starts at (192, 224), in a field of 384 by 448 with a target at (192, 64).");
    if (status != OPTIONS_PARSED) return status;
    if (request.watch && strcmp(request.path, "-") == 0)
        return options_usage_error(call->program, "--watch needs a file");
    if (!request.watch) return run_once(&host, call, &request) ? EXIT_OK : EXIT_FAILED;

    interrupt_catch();
    while (!interrupted()) {
        run_once(&host, call, &request);
        await_change(&host, call, request.path);
    }
    return EXIT_OK;
}
