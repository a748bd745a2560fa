// Hash logs: a header, then one JSON line for each confirmed tick.
#ifndef HOST_RECORDS_HASH_LOG_H
#define HOST_RECORDS_HASH_LOG_H

#include "host/records/json_file.h"
#include "host/records/replay_file.h"
#include "proto/desync/state_index.h"

enum { HASH_LOG_FORMAT = 1 };

// ---- Writing ----

// `side` says whose log it is: "server", "client" or "replay".
cJSON *hash_log_header(const struct replay_header *header, const struct pack *pack,
                       const char *side);

// A tick, and all that it ran on.
struct logged_tick {
    uint32_t tick;
    uint64_t hash;
    struct input_shape shape;
    struct tick_inputs inputs;
    const struct command_list *commands; // One for each seat, with other ticks' too.
};

struct logged_tick logged_tick_of_replay(const struct replay *replay, uint32_t tick);
struct logged_tick logged_tick_of_timeline(const struct timeline *timeline,
                                           const struct tick_inputs *inputs,
                                           const struct snapshot *snapshot);

// `sections` may be NULL.
cJSON *hash_log_line(struct logged_tick tick, uint32_t epoch,
                     const struct section_hashes *sections);

// ---- Reading ----

struct log_entry {
    uint32_t tick;
    uint32_t run;          // From 1: lines of one run have ticks that follow on from each other.
    bool deserted;         // Nobody plays on this tick, as on the first ticks after a crash.
    uint64_t hash, inputs; // `inputs` is a hash of what the tick depends on, or 0 if not logged.
    const char *line;      // NULL in a replay.
    size_t line_size;
};

// A hash log, or a replay read as one. A log is read as a collector left it: gzipped, cut at either
// end, with other lines among its own, and with each line behind a prefix or inside a JSON wrapper.
struct hash_log {
    struct replay_file file;
    bool is_replay;
    cJSON *header;         // NULL if it has none.
    struct buffer entries; // By tick, and then in the order of the file.
    size_t count;
    size_t skipped_lines; // That are not blank, and hold no whole record.
};

// Takes over `bytes`, which malloc made. Close the log on failure too.
bool hash_log_parse(struct hash_log *log, uint8_t *bytes, size_t size, volley_error *error);
bool hash_log_open(struct hash_log *log, const char *path, volley_error *error);
void hash_log_close(struct hash_log *log);

// NULL, or why logs with these headers cannot be compared: "of different games".
const char *hash_log_find_mismatch(const cJSON *first_header, const cJSON *second_header);

// Leaves none if they were not logged, and cannot be had by running the replay.
void hash_log_sections(const struct hash_log *log, const struct log_entry *entry,
                       const volley_rules *rules, struct section_hashes *sections);

struct log_comparison {
    uint32_t shared_ticks;
    uint32_t agreed_tick; // The last before the difference, or 0.
    uint32_t inputs_tick; // The first whose inputs differ, no later than the difference; or 0.
    uint32_t lost_ticks;  // That one side had confirmed, and a crash of the server took back.
    const struct log_entry *first[2]; // NULL if no hash differs.
};

struct log_comparison hash_log_compare(const struct hash_log logs[2]);

#endif
