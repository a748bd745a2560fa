// What an operator can set, from flags, variables and a file.
#include "server/settings.h"

#include "proto/match/match.h"
#include "server/advertise.h"
#include "server/outbound/fetch.h"
#include "server/store/redis_store.h"

// What one core holds of the default pack, with its matches at every stage: docs/performance.md.
enum { DEFAULT_MAX_MATCHES = 300, DAY_S = 86400 };

static bool add_value(void *context, const char *value, volley_error *error) {
    struct repeated *values = context;
    if (values->count == REPEATS_MAX)
        return volley_fail(error, "it may be given at most %d times", REPEATS_MAX);
    values->items[values->count++] = value;
    return true;
}

static struct settings defaults(void) {
    const struct match_options usual = MATCH_DEFAULTS;
    return (struct settings){.bind = "127.0.0.1",
                             .port = 7777,
                             .web.port = 7780,
                             .seats = VOLLEY_SEATS,
                             .deadline_ticks = usual.deadline_ticks,
                             .grace_s = usual.grace_ms / 1000,
                             .max_pause_s = usual.pause_limit_ms / 1000,
                             .max_wait_s = usual.waiting_limit_ms / 1000,
                             .max_spectators = usual.max_spectators,
                             .max_matches = DEFAULT_MAX_MATCHES,
                             .drain_s = 600,
                             .data_limit_mb = 1024,
                             .busy_percent = 80,
                             .fleet_keep_s = 3600,
                             .fleet_orphan_s = 600};
}

static int check_fleet(const struct settings *settings, const char *program) {
    volley_error error;
    if (settings->fleet && settings->fleet_file)
        return options_usage_error(program, "give either --fleet or --fleet-file");
    if (settings->fleet && !redis_url_parse(settings->fleet, &(struct redis_url){0}, &error))
        return options_usage_error(program, "--fleet: %s", error.message);
    if ((settings->advertise || settings->advertise_url) && !settings_join_fleet(settings))
        return options_usage_error(program, "--advertise and --advertise-url need --fleet");
    if ((settings->fleet_name || settings->fleet_ca_file) && !settings_join_fleet(settings))
        return options_usage_error(program, "--fleet-name and --fleet-ca-file need --fleet");
    if (settings->fleet_name && !fleet_check_name(settings->fleet_name, &error))
        return options_usage_error(program, "--fleet-name: %s", error.message);
    if (settings->advertise &&
        !advertise_parse(settings->advertise, &(struct placement){0}, &error))
        return options_usage_error(program, "--advertise: %s", error.message);
    if (settings->advertise_url && !advertise_check_url(settings->advertise_url, &error))
        return options_usage_error(program, "--advertise-url: %s", error.message);
    return OPTIONS_PARSED;
}

static int check_together(struct settings *settings, const char *program) {
    volley_error error;
    if (settings->hash_logs && (settings->no_data || (!settings->data && settings->port == 0)))
        return options_usage_error(program, "--hash-logs needs --data");
    if (settings->watch && settings->packs.count == 0)
        return options_usage_error(program, "--watch needs --pack DIR");
    if (settings->webhook && settings->webhook_secret_files.count == 0)
        return options_usage_error(program, "--webhook needs --webhook-secret-file");
    if (settings->webhook_secret_files.count > 0 && !settings->webhook)
        return options_usage_error(program, "--webhook-secret-file needs --webhook");
    if (settings->webhook && !fetch_check_url(settings->webhook, &error))
        return options_usage_error(program, "--webhook: %s", error.message);
    const char *conflict = web_options_conflict(&settings->web);
    if (conflict) return options_usage_error(program, "%s", conflict);
    return check_fleet(settings, program);
}

int settings_parse(struct settings *settings, int argc, char **argv) {
    *settings = defaults();
    const option table[] = {
        {"bind", "ADDRESS", "IPv4 address or name to listen on; 0.0.0.0 for all",
         .text = &settings->bind},
        {"port", "N", "UDP port for ENet; 0 picks a free one", .integer = &settings->port,
         .max = 65535},
        WEB_OPTIONS(&settings->web),
        {"game", "FILE", "Play this module, not the built-in game; may be repeated",
         .each = add_value, .context = &settings->games},
        {"pack", "NAME|DIR", "A built-in pack or a folder; may be repeated, the default last",
         .each = add_value, .context = &settings->packs},
        {"seed", "N", "Give every match this seed, not a random one", .u64 = &settings->seed,
         .given = &settings->seeded},
        {"watch", NULL, "Reload a pack's folder into running matches when it changes",
         .flag = &settings->watch},
        {"data", "DIR", "Keep matches, results and replays here, not in ~/.local/state/volley/PORT",
         .text = &settings->data},
        {"no-data", NULL, "Keep nothing once the server has stopped", .flag = &settings->no_data},
        {"data-limit-mb", "N", "Delete the oldest finished replays and bundles beyond this",
         .integer = &settings->data_limit_mb, .min = 1, .max = 1e9},
        {"hash-logs", NULL, "Write a hash log beside each replay", .flag = &settings->hash_logs},
        {"key-file", "FILE", "Admit only tokens of this key; may be repeated, and the last mints",
         .each = add_value, .context = &settings->key_files},
        {"admin-secret-file", "FILE", "Serve the admin API to the bearer of this; may be repeated",
         .each = add_value, .context = &settings->admin_secret_files},
        {"webhook", "URL", "Post the events of matches here", .text = &settings->webhook},
        {"webhook-secret-file", "FILE", "Sign webhooks with this whsec_ secret; may be repeated",
         .each = add_value, .context = &settings->webhook_secret_files},
        {"fleet", "URL", "Share matches with the servers that use this redis:// or rediss://",
         .text = &settings->fleet},
        {"fleet-file", "FILE", "The same, from a file, for an address that holds a password",
         .text = &settings->fleet_file},
        {"fleet-name", "NAME", "Keep apart from other fleets in that Redis; else \"default\"",
         .text = &settings->fleet_name},
        {"fleet-ca-file", "FILE", "Trust these certificates for rediss://, not the system's",
         .text = &settings->fleet_ca_file},
        {"advertise", "HOST[:PORT]", "Where the fleet sends ENet clients; else what is bound",
         .text = &settings->advertise},
        {"advertise-url", "URL", "Where it sends WebSocket clients; else its host and HTTP port",
         .text = &settings->advertise_url},
        {"fleet-keep", "SECONDS", "How long Redis keeps a finished replay or a bundle",
         .integer = &settings->fleet_keep_s, .min = 1, .max = 30 * DAY_S},
        {"fleet-orphan", "SECONDS", "Take a dead server's match after this, though no player came",
         .integer = &settings->fleet_orphan_s, .min = 1, .max = DAY_S},
        {"seats", "N", "Seats of a match that does not say, if its game has as many",
         .integer = &settings->seats, .min = 1, .max = VOLLEY_SEATS_MAX},
        {"min-players", "N", "Start such a match when this many are ready, not all",
         .integer = &settings->min_players, .min = 1, .max = VOLLEY_SEATS_MAX,
         .given = &settings->has_min_players},
        {"deadline", "TICKS", "How long a tick waits for a late input",
         .integer = &settings->deadline_ticks, .max = DEADLINE_TICKS_MAX},
        {"grace", "SECONDS", "How long a seat is held for a player who has dropped",
         .integer = &settings->grace_s, .max = DAY_S},
        {"max-pause", "SECONDS", "How long a match's pauses may last in all",
         .integer = &settings->max_pause_s, .min = 1, .max = DAY_S},
        {"max-wait", "SECONDS", "How long a match may wait to begin, from its first player",
         .integer = &settings->max_wait_s, .min = 1, .max = DAY_S},
        {"max-spectators", "N", "Spectators in one match", .integer = &settings->max_spectators,
         .max = SPECTATORS_MAX},
        {"max-matches", "N", "Matches at once", .integer = &settings->max_matches, .min = 1,
         .max = 1900},
        {"busy-percent", "N", "Refuse a match that would make the loop busier; 100 never does",
         .integer = &settings->busy_percent, .min = 1, .max = 100},
        {"drain", "SECONDS", "How long matches may go on after SIGTERM",
         .integer = &settings->drain_s, .max = DAY_S},
        {"config", "FILE", "A JSON object of these options", .text = &settings->config,
         .config = true},
        {"health-check", NULL, "Ask the server that has these options if it is well, and exit",
         .flag = &settings->health_check},
        {0},
    };
    const char *program = options_program_name(argc, argv);
    settings->parsed = (options){.program = program,
                                 .summary = "Serve matches, and log one JSON object a line",
                                 .table = table,
                                 .variable_prefix = "VOLLEY_"};
    int status = options_parse(&settings->parsed, argc, argv);
    settings->parsed.table = NULL;
    return status == OPTIONS_PARSED ? check_together(settings, program) : status;
}

struct match_policy settings_match_policy(const struct settings *settings) {
    struct match_options chosen = MATCH_DEFAULTS;
    chosen.deadline_ticks = (uint32_t)settings->deadline_ticks;
    chosen.grace_ms = (uint32_t)settings->grace_s * 1000;
    chosen.pause_limit_ms = (uint32_t)settings->max_pause_s * 1000;
    chosen.waiting_limit_ms = (uint32_t)settings->max_wait_s * 1000;
    chosen.max_spectators = (uint32_t)settings->max_spectators;
    return (struct match_policy){.options = chosen,
                                 .seats = (uint32_t)settings->seats,
                                 .min_players = (uint32_t)settings->min_players,
                                 .max_matches = (uint32_t)settings->max_matches,
                                 .busy_percent = (uint32_t)settings->busy_percent,
                                 .has_seed = settings->seeded,
                                 .logs_hashes = settings->hash_logs,
                                 .is_watched = settings->watch,
                                 .seed = settings->seed,
                                 .drain_ends_waiting = settings->drain_s > 0};
}
