// Hash logs: a header, then one JSON line for each confirmed tick.
#include "host/records/hash_log.h"

#include "proto/timeline/hash_chain.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
    BRACES_TRIED_MAX = 8, // A collector's prefix may have braces of its own.
    READ_BYTES = 1 << 16,
};

// ---- Writing ----

cJSON *hash_log_header(const struct replay_header *header, const struct pack *pack,
                       const char *side) {
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "format", "volley-hashes");
    cJSON_AddNumberToObject(line, "version", HASH_LOG_FORMAT);
    cJSON_AddStringToObject(line, "side", side);
    cJSON_AddStringToObject(line, "match", header->match);
    cJSON_AddStringToObject(line, "rules", header->rules);
    cJSON_AddNumberToObject(line, "rules_version", header->rules_version);
    json_add_build(line, "build", &header->build);
    cJSON_AddStringToObject(line, "pack", pack ? pack->files.name : "");
    json_add_hash(line, "pack_hash", pack ? pack->hash : 0);
    json_add_hash(line, "seed", header->seed);
    return line;
}

static void name_seat(char key[8], uint32_t seat) {
    snprintf(key, 8, "seat%u", seat % VOLLEY_SEATS_MAX);
}

// The key "commands" has the tick's flags, and "player_commands" what players have sent.
static cJSON *describe_inputs(const struct logged_tick *tick) {
    cJSON *object = cJSON_CreateObject(), *sent = NULL;
    for (uint32_t seat = 0; seat < tick->shape.seats; seat++) {
        char key[8];
        name_seat(key, seat);
        json_add_hex(object, key, tick->inputs.input[seat], tick->shape.input_size);
    }
    cJSON_AddNumberToObject(object, "commands", tick->inputs.flags);
    for (uint32_t seat = 0; seat < tick->shape.seats; seat++)
        COMMANDS_EACH(&tick->commands[seat], tick->tick, item) {
            if (!sent) sent = cJSON_AddArrayToObject(object, "player_commands");
            cJSON *command = cJSON_CreateObject();
            cJSON_AddNumberToObject(command, "seat", seat);
            json_add_hex(command, "bytes", item->command.bytes, item->command.size);
            cJSON_AddItemToArray(sent, command);
        }
    return object;
}

struct logged_tick logged_tick_of_replay(const struct replay *replay, uint32_t tick) {
    return (struct logged_tick){tick, replay_hash(replay, tick), replay_shape(replay),
                                replay_inputs(replay, tick), replay->commands};
}

struct logged_tick logged_tick_of_timeline(const struct timeline *timeline,
                                           const struct tick_inputs *inputs,
                                           const struct snapshot *snapshot) {
    return (struct logged_tick){snapshot->tick, snapshot->hash, timeline_shape(timeline), *inputs,
                                timeline->commands};
}

cJSON *hash_log_line(struct logged_tick tick, uint32_t epoch,
                     const struct section_hashes *sections) {
    cJSON *line = cJSON_CreateObject();
    cJSON_AddNumberToObject(line, "tick", tick.tick);
    cJSON_AddNumberToObject(line, "epoch", epoch);
    json_add_hash(line, "hash", tick.hash);
    cJSON_AddItemToObject(line, "inputs", describe_inputs(&tick));
    cJSON *parts = sections ? cJSON_AddObjectToObject(line, "sections") : NULL;
    for (uint32_t i = 0; sections && i < sections->count; i++)
        json_add_hash(parts, sections->names[i], sections->hashes[i]);
    return line;
}

// ---- Finding the record in a line ----

static bool is_header(const cJSON *object) {
    return strcmp(json_get_text(object, "format"), "volley-hashes") == 0;
}

// Some of the server's log events have a tick and a hash too.
static bool is_record(const cJSON *object) {
    uint32_t tick;
    uint64_t hash;
    if (is_header(object)) return true;
    if (json_get_text(object, "event")[0]) return false;
    return json_get_whole(object, "tick", &tick) && json_get_hash(object, "hash", &hash);
}

// The JSON object that the text has between any prefix and any suffix, or NULL.
static cJSON *find_object(const char *text, size_t size) {
    const char *end = text + size;
    while (end > text && end[-1] != '}') end--;
    for (int tries = 0; tries < BRACES_TRIED_MAX; tries++, text++) {
        text = memchr(text, '{', (size_t)(end - text));
        if (!text) return NULL;
        cJSON *object = json_parse(text, (size_t)(end - text), NULL);
        if (object) return object;
    }
    return NULL;
}

// A header or a tick's record, or NULL. Docker's own files, journald and others hold each line in a
// member of an object of theirs.
static cJSON *find_record(const char *line, size_t size) {
    cJSON *outer = find_object(line, size), *record = NULL;
    if (!outer || is_record(outer)) return outer;
    for (const cJSON *member = outer->child; member && !record; member = member->next) {
        const char *text = cJSON_GetStringValue(member);
        if (text) record = find_object(text, strlen(text));
        if (cJSON_IsObject(member)) record = cJSON_Duplicate(member, true);
        if (is_record(record)) continue;
        cJSON_Delete(record);
        record = NULL;
    }
    cJSON_Delete(outer);
    return record;
}

// ---- Reading ----

static void note_inputs(struct log_entry *entry, struct tick_inputs inputs) {
    inputs.flags &= (uint16_t)~TICK_REPLACED_INPUTS;
    entry->inputs = hash_bytes(&inputs, sizeof inputs);
    entry->deserted = inputs.flags & TICK_PAUSED && !inputs_have_player(&inputs);
}

static void note_command(struct log_entry *entry, uint32_t seat, const uint8_t *bytes,
                         size_t size) {
    entry->inputs = hash_seeded(bytes, size, entry->inputs + seat);
}

static void read_inputs(struct log_entry *entry, const cJSON *record) {
    const cJSON *object = cJSON_GetObjectItemCaseSensitive(record, "inputs"), *command;
    size_t size = strlen(json_get_text(object, "seat0")) / 2;
    struct tick_inputs inputs = {0};
    uint32_t flags = 0;
    if (size == 0 || size > VOLLEY_INPUT_MAX || !json_get_whole(object, "commands", &flags)) return;
    for (uint32_t seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        char key[8];
        name_seat(key, seat);
        if (cJSON_HasObjectItem(object, key) &&
            !json_get_hex(object, key, inputs.input[seat], size))
            return;
    }
    inputs.flags = (uint16_t)flags;
    note_inputs(entry, inputs);
    cJSON_ArrayForEach(command, cJSON_GetObjectItemCaseSensitive(object, "player_commands")) {
        uint8_t bytes[VOLLEY_COMMAND_MAX];
        uint32_t seat = 0;
        size = strlen(json_get_text(command, "bytes")) / 2;
        if (size <= sizeof bytes && json_get_hex(command, "bytes", bytes, size) &&
            json_get_whole(command, "seat", &seat))
            note_command(entry, seat, bytes, size);
    }
}

static const struct log_entry *entries_of(const struct hash_log *log) {
    assert(log->entries.size == log->count * sizeof(struct log_entry));
    return (const void *)log->entries.bytes;
}

static bool add_entry(struct hash_log *log, struct log_entry entry, volley_error *error) {
    const struct log_entry *last = log->count > 0 ? &entries_of(log)[log->count - 1] : NULL;
    entry.run = last ? last->run + (entry.tick != last->tick + 1) : 1;
    if (!buffer_append(&log->entries, &entry, sizeof entry))
        return volley_fail(error, "out of memory");
    log->count++;
    return true;
}

const char *hash_log_find_mismatch(const cJSON *first_header, const cJSON *second_header) {
    static const char *const KEYS[][2] = {
        {"rules", "of different games"},
        {"rules_version", "from different simulation versions, which is not a desync"},
        {"seed", "of different matches: their seeds differ"}};
    for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++) {
        const cJSON *first = cJSON_GetObjectItemCaseSensitive(first_header, KEYS[i][0]);
        const cJSON *second = cJSON_GetObjectItemCaseSensitive(second_header, KEYS[i][0]);
        if (first && second && !cJSON_Compare(first, second, true)) return KEYS[i][1];
    }
    return NULL;
}

// A log that was appended to after a restart has further headers.
static bool read_header(struct hash_log *log, const cJSON *header, volley_error *error) {
    uint32_t version = 0;
    if (!json_get_whole(header, "version", &version) || version != HASH_LOG_FORMAT)
        return volley_fail(error, "this log has format %u, and this build reads format %d", version,
                           HASH_LOG_FORMAT);
    const char *mismatch = hash_log_find_mismatch(log->header, header);
    if (mismatch)
        return volley_fail(error, "this header and an earlier one are %s; split the file",
                           mismatch);
    if (!log->header) log->header = cJSON_Duplicate(header, true);
    return true;
}

static bool is_blank(const char *line, size_t size) {
    while (size > 0 && (line[size - 1] == ' ' || line[size - 1] == '\t')) size--;
    return size == 0;
}

static bool read_line(struct hash_log *log, const char *line, size_t size, volley_error *error) {
    cJSON *record = find_record(line, size);
    if (!record) {
        log->skipped_lines += !is_blank(line, size);
        return true;
    }
    struct log_entry entry = {.line = line, .line_size = size};
    json_get_whole(record, "tick", &entry.tick);
    json_get_hash(record, "hash", &entry.hash);
    read_inputs(&entry, record);
    bool good = is_header(record) ? read_header(log, record, error) : add_entry(log, entry, error);
    cJSON_Delete(record);
    return good;
}

static int compare_entries(const void *left, const void *right) {
    const struct log_entry *a = left, *b = right;
    if (a->tick != b->tick) return a->tick < b->tick ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static bool parse_lines(struct hash_log *log, const char *text, size_t size, volley_error *error) {
    const char *end = text + size;
    if (size >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0))
        return volley_fail(error, "this file is UTF-16; save it as UTF-8");
    for (size_t number = 1; text < end; number++) {
        const char *stop = text;
        while (stop < end && *stop != '\n' && *stop != '\r') stop++;
        volley_error why;
        if (!read_line(log, text, (size_t)(stop - text), &why))
            return volley_fail(error, "line %zu: %s", number, why.message);
        if (stop == end) break;
        text = stop + 1 + (stop + 1 < end && stop[0] == '\r' && stop[1] == '\n');
    }
    if (log->count == 0)
        return volley_fail(error, "this is not a hash log or a replay: no line has a `tick` and a "
                                  "`hash` of 16 hex digits");
    qsort(log->entries.bytes, log->count, sizeof(struct log_entry), compare_entries);
    return true;
}

bool hash_log_parse(struct hash_log *log, uint8_t *bytes, size_t size, volley_error *error) {
    *log = (struct hash_log){.file.bytes = bytes,
                             .is_replay = size >= 3 && memcmp(bytes, "VRP", 3) == 0};
    if (!log->is_replay) return parse_lines(log, (const char *)bytes, size, error);

    const struct replay *replay = &log->file.replay;
    if (!replay_open(&log->file.replay, bytes, size, error)) return false;
    log->header = hash_log_header(&replay->header, replay->packs[0], "replay");
    for (uint32_t tick = 1; tick <= replay->tick_count; tick++) {
        struct log_entry entry = {.tick = tick, .hash = replay_hash(replay, tick)};
        note_inputs(&entry, replay_inputs(replay, tick));
        for (uint32_t seat = 0; seat < replay->header.setup.seats; seat++)
            COMMANDS_EACH(&replay->commands[seat], tick, item) {
                note_command(&entry, seat, item->command.bytes, item->command.size);
            }
        if (!add_entry(log, entry, error)) return false;
    }
    return true;
}

static bool too_large(volley_error *error) {
    return volley_fail(error, "larger than the limit of %d bytes", REPLAY_BYTES_MAX);
}

// zlib reads a plain file as it is. Of a gzipped one that is cut short, it gives what there is.
static bool read_all(gzFile file, struct buffer *bytes, volley_error *error) {
    for (;;) {
        if (!buffer_reserve(bytes, bytes->size + READ_BYTES))
            return volley_fail(error, "out of memory");
        int count = gzread(file, bytes->bytes + bytes->size, READ_BYTES), code;
        if (count == 0) return true;
        if (count < 0) {
            gzerror(file, &code);
            return volley_fail(error, "%s",
                               code == Z_ERRNO ? strerror(errno) : "the gzipped data is damaged");
        }
        bytes->size += (size_t)count;
        if (bytes->size > REPLAY_BYTES_MAX) return too_large(error);
    }
}

static bool read_plain_or_gzipped(const char *path, struct buffer *bytes, volley_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > REPLAY_BYTES_MAX) return too_large(error);
    gzFile file = gzopen(path, "rb");
    if (!file) return volley_fail(error, "%s", strerror(errno));
    bool read = read_all(file, bytes, error);
    gzclose(file);
    if (!read) buffer_free(bytes);
    return read;
}

bool hash_log_open(struct hash_log *log, const char *path, volley_error *error) {
    struct buffer bytes = {0};
    volley_error why;
    *log = (struct hash_log){0};
    if (!read_plain_or_gzipped(path, &bytes, &why) ||
        !hash_log_parse(log, bytes.bytes, bytes.size, &why))
        return volley_fail(error, "%s: %s", path, why.message);
    if (log->is_replay) replay_supply_from_beside(&log->file.replay, path);
    return true;
}

void hash_log_close(struct hash_log *log) {
    replay_file_close(&log->file);
    cJSON_Delete(log->header);
    buffer_free(&log->entries);
}

// ---- Sections ----

static void run_for_sections(const struct replay *replay, const struct log_entry *entry,
                             const volley_rules *rules, struct section_hashes *sections) {
    struct timeline timeline;
    struct snapshot snapshot = {0};
    bool reached = replay_start(replay, rules, &timeline, NULL);
    if (reached) reached = replay_seek(replay, &timeline, entry->tick, NULL);
    if (reached) reached = timeline_save(&timeline, &snapshot, NULL);
    if (reached && snapshot.hash == entry->hash)
        sections_hash(sections, rules, timeline.game, &snapshot.state);
    buffer_free(&snapshot.state);
    timeline_close(&timeline);
}

static void read_sections(const struct log_entry *entry, struct section_hashes *sections) {
    cJSON *record = find_record(entry->line, entry->line_size);
    const cJSON *parts = cJSON_GetObjectItemCaseSensitive(record, "sections"), *part;
    cJSON_ArrayForEach(part, parts) {
        if (sections->count == SECTIONS_MAX || !part->string) break;
        if (json_get_hash(parts, part->string, &sections->hashes[sections->count]))
            snprintf(sections->names[sections->count++], SECTION_NAME_BYTES, "%s", part->string);
    }
    cJSON_Delete(record);
}

void hash_log_sections(const struct hash_log *log, const struct log_entry *entry,
                       const volley_rules *rules, struct section_hashes *sections) {
    sections->count = 0;
    if (log->is_replay)
        run_for_sections(&log->file.replay, entry, rules, sections);
    else
        read_sections(entry, sections);
}

// ---- Comparing ----

// A server that has crashed goes on from its journal, with nobody playing. What a client had
// confirmed beyond that never happened, to the end of its run.
static bool was_lost(const struct log_entry *own, const struct log_entry *other,
                     uint32_t *lost_run) {
    if (own->inputs && !own->deserted && other->deserted) *lost_run = own->run;
    if (own->run == *lost_run && own->hash == other->hash) *lost_run = 0;
    return own->run == *lost_run;
}

// After a resync a log holds some ticks twice, and any of its entries may be the one that differs.
static void compare_tick(struct log_comparison *result, const struct log_entry *from[2],
                         const struct log_entry *last[2], uint32_t lost_runs[2]) {
    for (int side = 0; side < 2; side++) {
        for (const struct log_entry *own = from[side]; own <= last[side]; own++) {
            const struct log_entry *other = last[!side];
            if (was_lost(own, other, &lost_runs[side])) {
                result->lost_ticks++;
            } else if (!was_lost(other, own, &lost_runs[!side])) {
                if (own->inputs && other->inputs && own->inputs != other->inputs &&
                    !result->inputs_tick)
                    result->inputs_tick = own->tick;
                if (own->hash == other->hash || result->first[0]) continue;
                result->first[side] = own;
                result->first[!side] = other;
            }
        }
    }
}

struct log_comparison hash_log_compare(const struct hash_log logs[2]) {
    struct log_comparison result = {0};
    const struct log_entry *all[2] = {entries_of(&logs[0]), entries_of(&logs[1])};
    uint32_t lost_runs[2] = {0};
    for (size_t at[2] = {0, 0};
         !result.first[0] && at[0] < logs[0].count && at[1] < logs[1].count;) {
        const struct log_entry *from[2] = {&all[0][at[0]], &all[1][at[1]]}, *last[2];
        uint32_t tick = from[0]->tick;
        if (tick != from[1]->tick) {
            at[tick > from[1]->tick]++;
            continue;
        }
        for (int side = 0; side < 2; side++) {
            while (at[side] < logs[side].count && all[side][at[side]].tick == tick) at[side]++;
            last[side] = &all[side][at[side] - 1];
        }
        compare_tick(&result, from, last, lost_runs);
        result.shared_ticks++;
        if (!result.first[0]) result.agreed_tick = tick;
    }
    return result;
}
