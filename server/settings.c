// What an operator can set, from flags, variables and a file.
#include "server/settings.h"

#include "proto/match/match.h"

#include <string.h>

int settings_parse(struct settings *s, int argc, char **argv) {
    const struct match_options usual = MATCH_DEFAULTS;
    *s = (struct settings){.bind = "127.0.0.1",
                           .port = 7777,
                           .http_port = 7780,
                           .min_players = usual.min_players,
                           .deadline_ticks = usual.deadline_ticks,
                           .grace_s = usual.grace_ms / 1000,
                           .max_spectators = usual.max_spectators,
                           .max_matches = 600,
                           .drain_s = 600,
                           .data_limit_mb = 1024,
                           .busy_percent = 80};
    const option table[] = {
        {"bind", "ADDRESS", "IPv4 address to listen on; 0.0.0.0 for all", .text = &s->bind},
        {"port", "N", "UDP port for ENet; 0 picks a free one", .integer = &s->port, .max = 65535},
        {"http-port", "N", "TCP port for HTTP and WebSocket; 0 picks a free one",
         .integer = &s->http_port, .max = 65535},
        {"pack", "NAME|DIR", "A built-in pack, or a pack's folder", .text = &s->pack},
        {"seed", "N", "Give every match this seed, not a random one", .u64 = &s->seed,
         .given = &s->seeded},
        {"watch", NULL, "Reload the pack's folder into running matches when it changes",
         .flag = &s->watch},
        {"data", "DIR", "Keep replays and desync bundles here, and resume its matches",
         .text = &s->data},
        {"data-limit-mb", "N", "Delete the oldest finished data beyond this",
         .integer = &s->data_limit_mb, .min = 1, .max = 1e9},
        {"hash-logs", NULL, "Write a hash log beside each replay", .flag = &s->hash_logs},
        {"key-file", "FILE", "Admit only tokens made with this key, and seal ENet traffic",
         .text = &s->key_file},
        {"admin-secret-file", "FILE", "Serve the admin API to the bearer of this secret",
         .text = &s->admin_secret_file},
        {"web-root", "DIR", "Serve the browser client from here, not from the installed folder",
         .text = &s->web_root},
        {"min-players", "N", "Start a match when this many are ready", .integer = &s->min_players,
         .min = 1, .max = VOLLEY_SEATS},
        {"deadline", "TICKS", "How long a tick waits for a late input",
         .integer = &s->deadline_ticks, .max = DEADLINE_TICKS_MAX},
        {"grace", "SECONDS", "How long a seat is held for a player who has dropped",
         .integer = &s->grace_s, .max = 86400},
        {"max-spectators", "N", "Spectators in one match", .integer = &s->max_spectators,
         .max = SPECTATORS_MAX},
        {"max-matches", "N", "Matches at once", .integer = &s->max_matches, .min = 1, .max = 1900},
        {"busy-percent", "N", "Refuse new matches while the loop is busier than this",
         .integer = &s->busy_percent, .min = 1, .max = 100},
        {"drain", "SECONDS", "How long matches may go on after SIGTERM", .integer = &s->drain_s,
         .max = 86400},
        {"config", "FILE", "A JSON object of these options", .text = &s->config, .config = true},
        {"health-check", NULL, "Ask the server that has these options if it is well, and exit",
         .flag = &s->health_check},
        {0},
    };
    const char *program = options_program_name(argc, argv);
    s->parsed = (options){.program = program,
                          .summary = "Serve matches, and log one JSON object a line",
                          .table = table,
                          .variable_prefix = "VOLLEY_"};
    int status = options_parse(&s->parsed, argc, argv);
    s->parsed.table = NULL;
    if (status != OPTIONS_PARSED) return status;
    if (s->hash_logs && !s->data) return options_usage_error(program, "--hash-logs needs --data");
    if (s->watch && !s->pack) return options_usage_error(program, "--watch needs --pack DIR");
    return status;
}
