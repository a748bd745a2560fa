// `volley load`: hundreds of real connections that play one recorded match, and simulate nothing.
#include "clients/cli/command.h"
#include "clients/cli/load/player.h"
#include "host/records/secret_file.h"
#include "host/system/clock.h"
#include "host/system/interrupt.h"
#include "host/system/terminal.h"

#include <inttypes.h>
#include <sodium.h>

// The loop sleeps, and does not wait on its sockets: on one machine, the server's core would pay
// for each wake-up, and that would count as the server's cost. Reading is cheap, so it is done more
// often than the players are updated, which bounds the error in a tick's time of arrival.
enum { SLEEP_US = 150, UPDATE_US = 400, US_PER_S = 1000000 };

// A server that was started beside the load has this long to begin a match.
enum { FIRST_MATCH_US = 10 * US_PER_S };

struct load_flags {
    const char *address, *pack, *key_file, *ca_file;
    int64_t matches, seats, seconds, ramp_s, measure_after_s, report_every_s, match_ticks;
    uint64_t seed;
    bool json;
};

static bool prepare(struct load *load, const volley_rules *rules, const struct load_flags *flags,
                    volley_error *error) {
    if (sodium_init() < 0) return volley_fail(error, "cannot start libsodium");
    const struct transport_handlers handlers = players_handlers(load);
    load->transport =
        load->given.items[0].scheme == SCHEME_ENET
            ? enet_transport_open(load->player_count, handlers, error)
            : websocket_transport_open(load->player_count, flags->ca_file, handlers, error);
    const struct match_setup setup = {.instance = 1, .seed = flags->seed, .seats = load->seats};
    if (!load->transport || !recording_make(&load->recording, rules, flags->pack, &setup,
                                            (uint32_t)flags->match_ticks, error))
        return false;
    load->now_us = clock_now_us();
    load->timed_since_us = load->now_us + (uint64_t)flags->measure_after_s * US_PER_S;
    return players_create(load, (uint64_t)flags->ramp_s * US_PER_S, error);
}

// Whether more time could tell nothing more.
static bool has_failed(const struct load *load, uint64_t elapsed_us) {
    return load->has_given_up || load->figures.desyncs > 0 ||
           (load->figures.ticks == 0 && elapsed_us > FIRST_MATCH_US);
}

static void play(struct load *load, const struct load_flags *flags) {
    struct transport *transport = load->transport;
    const uint64_t start_us = load->now_us, duration_us = (uint64_t)flags->seconds * US_PER_S;
    const uint64_t interval_us = (uint64_t)flags->report_every_s * US_PER_S;
    uint64_t updated_us = 0, reported_us = start_us;
    progress bar = {0};
    for (; load->now_us - start_us < duration_us && !interrupted() &&
           !has_failed(load, load->now_us - start_us);
         clock_sleep_us(SLEEP_US), load->now_us = clock_now_us()) {
        transport->receive(transport);
        if (load->now_us - updated_us < UPDATE_US) continue;
        updated_us = load->now_us;
        players_update(load);
        transport->flush(transport);
        if (interval_us > 0 && load->now_us - reported_us >= interval_us) {
            reported_us = load->now_us;
            progress_clear(&bar);
            figures_print(&load->figures, load->seats, flags->json);
            if (!flags->json) putchar('\n');
        }
        progress_update(&bar, load->now_us - start_us, duration_us, "%" PRIu64 " ticks",
                        load->figures.ticks / load->seats);
    }
    progress_clear(&bar);
    players_leave(load);
    transport->flush(transport);
}

// A load has passed only if the server held all that it was asked to.
static bool check_outcome(const struct load *load, const struct load_flags *flags,
                          volley_error *error) {
    const struct figures *figures = &load->figures;
    const char *address = flags->address, *failure = load->last_failure.message;
    const int64_t most_matches = (int64_t)(figures->most_playing / load->seats);
    if (load->has_given_up) return volley_fail(error, "%s: %s", address, failure);
    if (figures->desyncs > 0)
        return volley_fail(error, "the hashes differ: has the server the same --pack?");
    if (figures->ticks == 0)
        return volley_fail(error, "%s: no match started: %s", address,
                           failure[0] ? failure
                                      : "nothing answers. HOST:PORT is the server's UDP "
                                        "port, and its HTTP port takes ws:// or wss://");
    if (figures->seats_lost > 0)
        return volley_fail(error, "%s: seats were lost: %" PRIu64, address, figures->seats_lost);
    if (figures->refusals == 0 || most_matches == flags->matches) return true;
    return volley_fail(error, "%s: only %" PRId64 " of %" PRId64 " matches ran at once: %s",
                       address, most_matches, flags->matches, failure);
}

static int parse_flags(const command_call *call, struct load_flags *flags) {
    const option table[] = {
        {"connect", "ADDRESS,...",
         "The server, or any of a fleet: HOST:PORT, ws://... or wss://...",
         .text = &flags->address},
        {"key-file", "FILE", "The server's key, to sign the players' tokens with",
         .text = &flags->key_file},
        {"ca-file", "FILE", "Trust these certificates for wss://, not the system's",
         .text = &flags->ca_file},
        {"pack", "NAME|DIR", "The server's pack", .text = &flags->pack},
        {"seed", "N", "Of every match", .u64 = &flags->seed},
        {"matches", "N", "Matches at once", .integer = &flags->matches, .min = 1, .max = 1900},
        {"seats", "N", "Players in each", .integer = &flags->seats, .min = 1,
         .max = VOLLEY_SEATS_MAX},
        {"seconds", "N", "How long to go on", .integer = &flags->seconds, .min = 1, .max = 86400},
        {"ramp", "SECONDS", "Spread the first matches' starts over this time",
         .integer = &flags->ramp_s, .max = 86400},
        {"measure-after", "SECONDS", "Leave this much of the start out of the lateness",
         .integer = &flags->measure_after_s, .max = 86400},
        {"match-ticks", "N", "Leave a match, and start another, after this many: 200 or more",
         .integer = &flags->match_ticks, .min = 200, .max = 1e6},
        {"report-every", "SECONDS", "Also print the figures so far, this often",
         .integer = &flags->report_every_s, .max = 86400},
        {"json", NULL, "Print each report as one line of JSON", .flag = &flags->json},
        {0},
    };
    const int status = command_parse(
        call, table,
        "Start the server with the same --pack, and room for the matches: see its --max-matches\n"
        "and --busy-percent. If it has a --seed, give the same here. A server with a key lets no\n"
        "player choose, so it needs the same --seed and --seats, and this --pack as its last.\n"
        "Lateness is measured where a tick arrives, so it includes the network's and this\n"
        "program's own. within_4_ms is the share of the timed arrivals that were no later.\n"
        "Players follow a fleet's redirects, and come back for their seats, as real ones do.\n"
        "It exits 1 on a desync, on a lost seat, and if the server has no room for every match.");
    if (status == OPTIONS_PARSED && flags->measure_after_s >= flags->seconds)
        return options_usage_error(call->program, "--measure-after must be less than --seconds");
    if (status == OPTIONS_PARSED && flags->ramp_s > flags->seconds)
        return options_usage_error(call->program, "--ramp must be at most --seconds");
    return status;
}

int command_load(const command_call *call) {
    struct load_flags flags = {.address = "127.0.0.1:7777",
                               .matches = 100,
                               .seats = rules_usual_seats(call->rules),
                               .seconds = 30,
                               .match_ticks = 20000,
                               .seed = 1};
    const int status = parse_flags(call, &flags);
    if (status != OPTIONS_PARSED) return status;

    volley_error error;
    uint8_t key[KEY_BYTES];
    struct load load = {.key = flags.key_file ? key : NULL,
                        .seats = (uint32_t)flags.seats,
                        .player_count = (size_t)(flags.matches * flags.seats)};
    if (!server_list_resolve(flags.address, &load.given, &error))
        return options_usage_error(call->program, "--connect: %s", error.message);
    if (flags.ca_file && load.given.items[0].scheme != SCHEME_WSS)
        return options_usage_error(call->program, "--ca-file needs a wss:// address");
    bool good = (!flags.key_file || key_read(flags.key_file, key, &error)) &&
                prepare(&load, call->rules, &flags, &error);
    if (good) {
        interrupt_catch();
        play(&load, &flags);
        figures_print(&load.figures, load.seats, flags.json);
        good = check_outcome(&load, &flags, &error);
    }
    if (load.transport) load.transport->close(load.transport);
    players_free(&load);
    recording_close(&load.recording);
    return good ? EXIT_OK : command_fail(call, "%s", error.message);
}
