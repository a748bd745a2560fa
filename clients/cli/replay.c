// `volley replay`: what a replay holds, and whether this build computes the same.
#include "clients/cli/command.h"
#include "host/records/hash_log.h"
#include "host/system/clock.h"
#include "host/system/file.h"
#include "host/system/terminal.h"
#include "proto/timeline/save.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

struct job {
    const volley_rules *rules;
    const struct replay *replay;
    struct timeline timeline;
    struct snapshot snapshot;
    int64_t tick;
    const char *output;
    bool tick_given, json, as_snapshot;
};

static const char *player_name(const struct replay *replay, int seat) {
    const struct join *join = joins_latest(&replay->joins, seat, replay->tick_count);
    return join ? join->player : "";
}

static uint32_t count_commands(const struct replay *replay) {
    uint32_t count = 0;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) count += replay->commands[seat].count;
    return count;
}

static void add_setup(cJSON *tree, const struct replay *replay) {
    const struct match_setup *setup = &replay->header.setup;
    json_add_hash(tree, "instance", replay->header.setup.instance);
    cJSON_AddRawToObject(tree, "settings", json_object_text(replay->header.setup.settings));
    cJSON_AddNumberToObject(tree, "seats", setup->seats);
    if (setup->continues) json_add_hash(tree, "continues", setup->continues);
    cJSON_AddNumberToObject(tree, "commands", count_commands(replay));
    cJSON *players = cJSON_AddArrayToObject(tree, "players");
    for (int seat = 0; seat < (int)setup->seats; seat++)
        cJSON_AddItemToArray(players, cJSON_CreateString(player_name(replay, seat)));
    cJSON *joins = cJSON_AddArrayToObject(tree, "joins");
    for (uint32_t i = 0; i < replay->joins.count; i++) {
        const struct join *join = &replay->joins.items[i];
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddNumberToObject(entry, "tick", join->tick);
        cJSON_AddNumberToObject(entry, "seat", join->seat);
        cJSON_AddStringToObject(entry, "player", join->player);
        cJSON_AddRawToObject(entry, "data", json_object_text(join->data));
        cJSON_AddItemToArray(joins, entry);
    }
}

static void print_setup(const struct replay *replay) {
    if (replay->header.setup.continues)
        printf("start    a save of the instance %016" PRIx64 "\n", replay->header.setup.continues);
    if (count_commands(replay) > 0) printf("commands %u\n", count_commands(replay));
    if (replay->header.setup.settings[0]) printf("settings %s\n", replay->header.setup.settings);
    for (uint32_t i = 0; i < replay->joins.count; i++) {
        const struct join *join = &replay->joins.items[i];
        printf("seat %u   '%s' from tick %u%s%s\n", join->seat, join->player, join->tick,
               join->data[0] ? ", with " : "", join->data);
    }
}

static bool show_info(struct job *job, volley_error *error) {
    (void)error;
    const struct replay *replay = job->replay;
    const struct replay_header *header = &replay->header;
    if (job->json) {
        cJSON *tree = hash_log_header(header, replay->packs[0], "server");
        cJSON_ReplaceItemInObject(tree, "format", cJSON_CreateString("volley-replay"));
        cJSON_ReplaceItemInObject(tree, "version", cJSON_CreateNumber(replay->format));
        cJSON_AddNumberToObject(tree, "started", (double)header->started_unix_s);
        cJSON_AddNumberToObject(tree, "ticks", replay->tick_count);
        cJSON_AddNumberToObject(tree, "keyframes", replay->keyframe_count);
        cJSON_AddNumberToObject(tree, "reloads", replay->pack_count - (replay->pack_count > 0));
        cJSON_AddNumberToObject(tree, "unread_bytes", (double)(replay->size - replay->whole_size));
        add_setup(tree, replay);
        json_add_result(tree, &replay->result, header->setup.seats);
        return json_print_line(stdout, tree);
    }
    char started[64] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)header->started_unix_s}, &parts))
        strftime(started, sizeof started, "%F %T UTC", &parts);
    printf("match    %s\nstarted  %s\ngame     %s, simulation version %u\n", header->match, started,
           header->rules, header->rules_version);
    printf("server   Volley %s, %s, %s\n", header->build.version, header->build.compiler,
           header->build.cpu);
    if (replay->pack_count > 0)
        printf("pack     %s, reloaded %u times\n", replay->packs[0]->files.name,
               replay->pack_count - 1);
    print_setup(replay);
    printf("seed     %016" PRIx64 "\nlength   %u ticks (%u:%02u), %u keyframes\n", header->seed,
           replay->tick_count, replay->tick_count / 3600, replay->tick_count / 60 % 60,
           replay->keyframe_count);
    printf("result   %s, score %" PRIu64 "\n",
           replay->ended ? outcome_label(replay->result.outcome) : "unfinished",
           replay->result.team_score);
    return true;
}

static bool check_result(const struct replay *replay, volley_result own, volley_error *error) {
    const volley_result *stored = &replay->result;
    bool same =
        (stored->outcome == own.outcome || stored->outcome == VOLLEY_ABANDONED) &&
        stored->team_score == own.team_score &&
        memcmp(stored->score, own.score, replay->header.setup.seats * sizeof *own.score) == 0;
    return !replay->ended || same ||
           volley_fail(error, "its ticks do not lead to the result that it holds");
}

static bool verify(struct job *job, volley_error *error) {
    const struct replay *replay = job->replay;
    struct timeline *timeline = &job->timeline;
    progress bar = {0};
    if (replay->pack_count == 0) return volley_fail(error, "this replay ends before its pack does");
    bool good = replay_start(replay, job->rules, timeline, error);
    uint64_t began_us = clock_cpu_us();
    while (good && timeline->tick < replay->tick_count) {
        good = replay_step(replay, timeline, NULL, error) &&
               timeline_save(timeline, &job->snapshot, error);
        if (good && job->snapshot.hash != replay_hash(replay, timeline->tick))
            good = volley_fail(error,
                               "tick %u differs: the replay has %016" PRIx64
                               ", and this build computes %016" PRIx64,
                               timeline->tick, replay_hash(replay, timeline->tick),
                               job->snapshot.hash);
        progress_update(&bar, timeline->tick, replay->tick_count, "tick %u", timeline->tick);
    }
    progress_clear(&bar);
    volley_error trap;
    if (good && !timeline_check_result(timeline, &(volley_result){0}, &trap))
        printf("at tick %u, %s\n", timeline->tick, trap.message);
    good = good && check_result(replay, timeline_result(timeline), error) &&
           replay_check_keyframes(replay, timeline, error) &&
           (!replay->damaged ||
            volley_fail(error, "only its first %u ticks can be checked", replay->tick_count));
    if (good)
        printf("all %u ticks agree, at %.0f times real time\n", replay->tick_count,
               (double)tick_to_us(replay->tick_count) / (double)(clock_cpu_us() - began_us + 1));
    return good;
}

// Sections come from running the replay, and so only for as long as this build agrees with it.
static bool print_hashes(struct job *job, volley_error *error) {
    (void)error;
    const struct replay *replay = job->replay;
    bool agrees = replay_start(replay, job->rules, &job->timeline, NULL);
    json_print_line(stdout, hash_log_header(&replay->header, replay->packs[0], "replay"));
    for (uint32_t tick = 1; tick <= replay->tick_count; tick++) {
        struct section_hashes sections;
        agrees = agrees && replay_step(replay, &job->timeline, NULL, NULL) &&
                 timeline_save(&job->timeline, &job->snapshot, NULL) &&
                 job->snapshot.hash == replay_hash(replay, tick);
        if (agrees) sections_hash(&sections, job->rules, job->timeline.game, &job->snapshot.state);
        json_print_line(stdout, hash_log_line(logged_tick_of_replay(replay, tick), 0,
                                              agrees ? &sections : NULL));
    }
    return true;
}

static bool seek(struct job *job, volley_error *error) {
    const uint32_t tick = job->tick_given ? (uint32_t)job->tick : job->replay->tick_count;
    return replay_start(job->replay, job->rules, &job->timeline, error) &&
           replay_seek(job->replay, &job->timeline, tick, error) &&
           timeline_save(&job->timeline, &job->snapshot, error);
}

// A save of a state that the match never had would mislead whoever plays on from it.
static bool write_save(struct job *job, volley_error *error) {
    struct buffer save = {0};
    if (!seek(job, error)) return false;
    const uint32_t tick = job->timeline.tick;
    if (tick > 0 && job->snapshot.hash != replay_hash(job->replay, tick))
        return volley_fail(error, "at tick %u this build of the game differs from the recording",
                           tick);
    const bool good =
        (job->as_snapshot ? save_write_state : save_write)(&job->timeline, &save, error) &&
        file_write(job->output, save.bytes, save.size, FILE_SHARED, error);
    buffer_free(&save);
    return good;
}

// Whole numbers of 64 bits are strings, since JSON would round them.
static bool print_state(struct job *job, volley_error *error) {
    struct state_index index = {0};
    bool good = seek(job, error) && state_index_take(&index, job->rules, job->timeline.game, error);
    if (good) {
        cJSON *tree = cJSON_CreateObject();
        cJSON_AddNumberToObject(tree, "tick", job->timeline.tick);
        json_add_hash(tree, "hash", job->snapshot.hash);
        cJSON *fields = cJSON_AddObjectToObject(tree, "fields");
        for (size_t i = 0; i < index.count; i++) {
            const struct cell *cell = state_index_cell(&index, i);
            char name[CELL_NAME_BYTES], text[CELL_TEXT_BYTES];
            cell_name(&index, cell, NAME_OF_VALUE, name);
            cell_print(cell, index.state.bytes, text);
            bool quoted = cell->text || cell->type == VOLLEY_U64 || cell->type == VOLLEY_I64 ||
                          strchr(text, 'n');
            (quoted ? cJSON_AddStringToObject : cJSON_AddRawToObject)(
                fields, name, cell->text ? state_index_string(&index, cell->text) : text);
        }
        json_print_line(stdout, tree);
    }
    state_index_free(&index);
    return good;
}

int command_replay(const command_call *call) {
    static const char *const ACTIONS[] = {"info", "verify", "hashes", "state", "save", NULL};
    static bool (*const RUN[])(struct job *, volley_error *) = {show_info, verify, print_hashes,
                                                                print_state, write_save};
    const char *action = NULL, *path = NULL;
    struct replay_file file;
    struct job job = {call->rules, &file.replay};
    const option table[] = {
        {NULL, "ACTION", "What to do", .text = &action, .choices = ACTIONS, .required = true},
        {NULL, "FILE", "The replay", .text = &path, .required = true},
        {"tick", "N", "For `state` and `save`: the tick, rather than the last",
         .integer = &job.tick, .max = TICK_MAX, .given = &job.tick_given},
        {"output", "FILE", "For `save`: where to write it", .text = &job.output},
        {"snapshot", NULL, "For `save`: the exact state, even if the game has a save format",
         .flag = &job.as_snapshot},
        {"json", NULL, "For `info`: print JSON", .flag = &job.json},
        {0},
    };
    int status =
        command_parse(call, table,
                      "info describes it. verify runs it again, and compares every hash.\n"
                      "hashes prints its hash log. state prints every field of one tick, as JSON.\n"
                      "save writes a save of one tick, from which a match can go on.");
    if (status != OPTIONS_PARSED) return status;
    if ((strcmp(action, "save") == 0) != (job.output != NULL))
        return options_usage_error(call->program,
                                   "`save` needs --output, and nothing else takes it");

    size_t index = 0;
    while (strcmp(ACTIONS[index], action) != 0) index++;
    volley_error error = {"cannot write"};
    if (!replay_file_open(&file, path, &error)) {
        status = command_fail(call, "%s", error.message);
    } else {
        status =
            RUN[index](&job, &error) ? EXIT_OK : command_fail(call, "%s: %s", path, error.message);
        if (file.replay.whole_size < file.replay.size)
            command_fail(call, "%s: it is %s after tick %u, and was read up to there", path,
                         file.replay.damaged ? "damaged" : "cut short", file.replay.tick_count);
    }
    buffer_free(&job.snapshot.state);
    timeline_close(&job.timeline);
    replay_file_close(&file);
    return status;
}
