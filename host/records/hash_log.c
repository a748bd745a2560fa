// Hash logs: a header, then one JSON line for each confirmed tick.
#include "host/records/hash_log.h"

#include "host/system/file.h"
#include "proto/timeline/hash_chain.h"

#include <stdlib.h>
#include <string.h>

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

cJSON *hash_log_line(uint32_t tick, uint32_t epoch, const struct tick_inputs *inputs,
                     size_t input_size, uint64_t hash, const struct section_hashes *sections) {
    cJSON *line = cJSON_CreateObject();
    cJSON_AddNumberToObject(line, "tick", tick);
    cJSON_AddNumberToObject(line, "epoch", epoch);
    json_add_hash(line, "hash", hash);
    cJSON *object = cJSON_AddObjectToObject(line, "inputs");
    json_add_hex(object, "seat0", inputs->input[0], input_size);
    json_add_hex(object, "seat1", inputs->input[1], input_size);
    cJSON_AddNumberToObject(object, "commands", inputs->commands);
    cJSON *parts = sections ? cJSON_AddObjectToObject(line, "sections") : NULL;
    for (uint32_t i = 0; sections && i < sections->count; i++)
        json_add_hash(parts, sections->names[i], sections->hashes[i]);
    return line;
}

// ---- Reading ----

static void note_inputs(struct log_entry *entry, struct tick_inputs inputs) {
    inputs.commands &= (uint8_t) ~(COMMAND_REPLACED_INPUT | COMMAND_REPLACED_INPUT << 1);
    entry->inputs = hash_bytes(&inputs, sizeof inputs);
    entry->deserted = inputs.commands & COMMAND_PAUSED;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        entry->deserted &= inputs_presence(&inputs, seat) != VOLLEY_SEAT_PLAYING;
}

static void read_inputs(struct log_entry *entry, const cJSON *line) {
    const cJSON *object = cJSON_GetObjectItemCaseSensitive(line, "inputs");
    size_t size = strlen(json_get_text(object, "seat0")) / 2;
    struct tick_inputs inputs = {0};
    uint32_t commands = 0;
    bool good = size <= VOLLEY_INPUT_MAX && json_get_hex(object, "seat0", inputs.input[0], size) &&
                json_get_hex(object, "seat1", inputs.input[1], size) &&
                json_get_whole(object, "commands", &commands);
    inputs.commands = (uint8_t)commands;
    if (good) note_inputs(entry, inputs);
}

static bool add_entry(struct hash_log *log, struct log_entry entry, volley_error *error) {
    const struct log_entry *all = (const void *)log->entries.bytes,
                           *last = log->count > 0 ? &all[log->count - 1] : NULL;
    entry.run = last ? last->run + (entry.tick != last->tick + 1) : 1;
    if (!buffer_append(&log->entries, &entry, sizeof entry))
        return volley_fail(error, "out of memory");
    log->count++;
    return true;
}

// Takes over `line`. A log that was appended to after a restart has further headers.
static bool read_line(struct hash_log *log, cJSON *line, struct log_entry entry,
                      volley_error *error) {
    uint32_t version = 0;
    bool good = true;
    if (strcmp(json_get_text(line, "format"), "volley-hashes") == 0) {
        if (!json_get_whole(line, "version", &version) || version != HASH_LOG_FORMAT)
            good = volley_fail(error, "this log has format %u, and this build reads format %d",
                               version, HASH_LOG_FORMAT);
        if (!log->header) log->header = line;
    } else if (json_get_whole(line, "tick", &entry.tick) &&
               json_get_hash(line, "hash", &entry.hash)) {
        read_inputs(&entry, line);
        good = add_entry(log, entry, error);
    } else {
        good = volley_fail(error, "expected a `tick` and a `hash` of 16 hex digits");
    }
    if (line != log->header) cJSON_Delete(line);
    return good;
}

static int compare_entries(const void *left, const void *right) {
    const struct log_entry *a = left, *b = right;
    return a->tick != b->tick ? (a->tick > b->tick) - (a->tick < b->tick)
                              : (a->line > b->line) - (a->line < b->line);
}

static bool is_blank(const char *text, const char *end) {
    while (text < end && *text && strchr(" \t\r\n", *text)) text++;
    return text == end;
}

static bool parse_lines(struct hash_log *log, const char *text, size_t size, volley_error *error) {
    const char *end = text + size;
    for (uint32_t number = 1; text < end; number++) {
        const char *stop = text;
        while (stop < end && *stop != '\n' && *stop != '\r') stop++;
        struct log_entry entry = {.line = text, .line_size = (size_t)(stop - text)};
        volley_error why;
        if (!is_blank(text, stop)) {
            cJSON *line = json_parse(text, entry.line_size, &why);
            log->cut = !line && is_blank(stop, end) && (log->header || log->count > 0);
            if (!line) volley_fail(&why, "this is not a line of a hash log");
            if (!log->cut && (!line || !read_line(log, line, entry, &why)))
                return volley_fail(error, "line %u: %s", number, why.message);
        }
        if (stop == end) break;
        text = stop + 1 + (stop + 1 < end && stop[0] == '\r' && stop[1] == '\n');
    }
    if (log->count > 0)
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
    log->cut = replay->whole_size < size;
    for (uint32_t tick = 1; tick <= replay->tick_count; tick++) {
        const struct replay_tick *t = replay_tick(replay, tick);
        struct log_entry entry = {.tick = tick, .hash = t->hash};
        note_inputs(&entry, t->inputs);
        if (!add_entry(log, entry, error)) return false;
    }
    return true;
}

bool hash_log_open(struct hash_log *log, const char *path, volley_error *error) {
    size_t size = 0;
    volley_error why;
    *log = (struct hash_log){0};
    uint8_t *bytes = file_read(path, REPLAY_BYTES_MAX, &size, error);
    return bytes && (hash_log_parse(log, bytes, size, &why) ||
                     volley_fail(error, "%s: %s", path, why.message));
}

void hash_log_close(struct hash_log *log) {
    replay_file_close(&log->file);
    cJSON_Delete(log->header);
    buffer_free(&log->entries);
}

void hash_log_sections(const struct hash_log *log, const struct log_entry *entry,
                       const volley_rules *rules, struct section_hashes *sections) {
    sections->count = 0;
    if (log->is_replay) {
        struct timeline timeline;
        struct snapshot snapshot = {0};
        if (replay_start(&log->file.replay, rules, &timeline, NULL) &&
            replay_seek(&log->file.replay, &timeline, entry->tick, NULL) &&
            timeline_save(&timeline, &snapshot, NULL) && snapshot.hash == entry->hash)
            sections_hash(sections, rules, timeline.game, &snapshot.state);
        buffer_free(&snapshot.state);
        timeline_close(&timeline);
        return;
    }
    cJSON *line = json_parse(entry->line, entry->line_size, NULL);
    const cJSON *parts = cJSON_GetObjectItemCaseSensitive(line, "sections"), *part;
    cJSON_ArrayForEach(part, parts) {
        if (sections->count < SECTIONS_MAX && part->string &&
            json_get_hash(parts, part->string, &sections->hashes[sections->count]))
            snprintf(sections->names[sections->count++], SECTION_NAME_BYTES, "%s", part->string);
    }
    cJSON_Delete(line);
}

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
    const struct log_entry *all[2] = {(const void *)logs[0].entries.bytes,
                                      (const void *)logs[1].entries.bytes};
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
