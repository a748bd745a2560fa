// `volley replay`: what a replay holds, and whether this build computes the same.
#include "clients/cli/command.h"
#include "host/records/hash_log.h"
#include "host/system/clock.h"
#include "host/system/terminal.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

struct job {
    const volley_rules *rules;
    const struct replay *replay;
    struct timeline timeline;
    struct snapshot snapshot;
    int64_t tick;
    bool tick_given, json;
};

static bool show_info(struct job *job, volley_error *error) {
    (void)error;
    const struct replay *r = job->replay;
    const struct replay_header *h = &r->header;
    if (job->json) {
        cJSON *tree = hash_log_header(h, r->packs[0], "server");
        cJSON_ReplaceItemInObject(tree, "format", cJSON_CreateString("volley-replay"));
        cJSON_ReplaceItemInObject(tree, "version", cJSON_CreateNumber(r->format));
        cJSON_AddNumberToObject(tree, "started", (double)h->started_unix_s);
        cJSON_AddNumberToObject(tree, "ticks", r->tick_count);
        cJSON_AddNumberToObject(tree, "keyframes", r->keyframe_count);
        cJSON_AddNumberToObject(tree, "reloads", r->pack_count - (r->pack_count > 0));
        cJSON_AddNumberToObject(tree, "unread_bytes", (double)(r->size - r->whole_size));
        json_add_result(tree, &r->result);
        return json_print_line(stdout, tree);
    }
    char started[64] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)h->started_unix_s}, &parts))
        strftime(started, sizeof started, "%F %T UTC", &parts);
    printf("match    %s\nstarted  %s\ngame     %s, simulation version %u\n", h->match, started,
           h->rules, h->rules_version);
    printf("server   Volley %s, %s, %s\n", h->build.version, h->build.compiler, h->build.cpu);
    if (r->pack_count > 0)
        printf("pack     %s, reloaded %u times\n", r->packs[0]->files.name, r->pack_count - 1);
    printf("seed     %016" PRIx64 "\nlength   %u ticks (%u:%02u), %u keyframes\n", h->seed,
           r->tick_count, r->tick_count / 3600, r->tick_count / 60 % 60, r->keyframe_count);
    printf("result   %s, score %" PRIu64 "\n",
           r->ended ? outcome_label(r->result.outcome) : "unfinished", r->result.team_score);
    return true;
}

static bool check_result(const struct replay *r, volley_result own, volley_error *error) {
    const volley_result *stored = &r->result;
    bool same = (stored->outcome == own.outcome || stored->outcome == VOLLEY_ABANDONED) &&
                stored->team_score == own.team_score &&
                memcmp(stored->score, own.score, sizeof own.score) == 0;
    return !r->ended || same ||
           volley_fail(error, "its ticks do not lead to the result that it holds");
}

static bool verify(struct job *job, volley_error *error) {
    const struct replay *r = job->replay;
    struct timeline *timeline = &job->timeline;
    progress bar = {0};
    if (r->pack_count == 0) return volley_fail(error, "this replay ends before its pack does");
    bool good = replay_start(r, job->rules, timeline, error);
    uint64_t began_us = clock_cpu_us();
    while (good && timeline->tick < r->tick_count) {
        good =
            replay_step(r, timeline, NULL, error) && timeline_save(timeline, &job->snapshot, error);
        if (good && job->snapshot.hash != replay_tick(r, timeline->tick)->hash)
            good = volley_fail(error,
                               "tick %u differs: the replay has %016" PRIx64
                               ", and this build computes %016" PRIx64,
                               timeline->tick, replay_tick(r, timeline->tick)->hash,
                               job->snapshot.hash);
        progress_update(&bar, timeline->tick, r->tick_count, "tick %u", timeline->tick);
    }
    progress_clear(&bar);
    good = good && check_result(r, timeline_result(timeline), error) &&
           replay_check_keyframes(r, timeline, error) &&
           (!r->damaged ||
            volley_fail(error, "only its first %u ticks can be checked", r->tick_count));
    if (good)
        printf("all %u ticks agree, at %.0f times real time\n", r->tick_count,
               (double)tick_to_us(r->tick_count) / (double)(clock_cpu_us() - began_us + 1));
    return good;
}

// Sections come from running the replay, and so only for as long as this build agrees with it.
static bool print_hashes(struct job *job, volley_error *error) {
    (void)error;
    const struct replay *r = job->replay;
    bool agrees = replay_start(r, job->rules, &job->timeline, NULL);
    json_print_line(stdout, hash_log_header(&r->header, r->packs[0], "replay"));
    for (uint32_t tick = 1; tick <= r->tick_count; tick++) {
        const struct replay_tick *t = replay_tick(r, tick);
        struct section_hashes sections;
        agrees = agrees && replay_step(r, &job->timeline, NULL, NULL) &&
                 timeline_save(&job->timeline, &job->snapshot, NULL) &&
                 job->snapshot.hash == t->hash;
        if (agrees) sections_hash(&sections, job->rules, job->timeline.game, &job->snapshot.state);
        json_print_line(stdout, hash_log_line(tick, 0, &t->inputs, r->header.input_size, t->hash,
                                              agrees ? &sections : NULL));
    }
    return true;
}

// Whole numbers of 64 bits are strings, since JSON would round them.
static bool print_state(struct job *job, volley_error *error) {
    struct state_index a = {0};
    uint32_t tick = job->tick_given ? (uint32_t)job->tick : job->replay->tick_count;
    bool good = replay_start(job->replay, job->rules, &job->timeline, error) &&
                replay_seek(job->replay, &job->timeline, tick, error) &&
                timeline_save(&job->timeline, &job->snapshot, error) &&
                state_index_take(&a, job->rules, job->timeline.game, error);
    if (good) {
        cJSON *tree = cJSON_CreateObject();
        cJSON_AddNumberToObject(tree, "tick", tick);
        json_add_hash(tree, "hash", job->snapshot.hash);
        cJSON *fields = cJSON_AddObjectToObject(tree, "fields");
        for (size_t i = 0; i < a.count; i++) {
            const struct cell *cell = state_index_cell(&a, i);
            char name[CELL_NAME_BYTES], text[CELL_TEXT_BYTES];
            cell_name(&a, cell, true, name);
            cell_print(cell, a.state.bytes, text);
            bool quoted = cell->text || cell->type == VOLLEY_U64 || cell->type == VOLLEY_I64 ||
                          strchr(text, 'n');
            (quoted ? cJSON_AddStringToObject : cJSON_AddRawToObject)(
                fields, name, cell->text ? state_index_string(&a, cell->text) : text);
        }
        json_print_line(stdout, tree);
    }
    state_index_free(&a);
    return good;
}

int command_replay(const command_call *call) {
    static const char *const ACTIONS[] = {"info", "verify", "hashes", "state", NULL};
    static bool (*const RUN[])(struct job *, volley_error *) = {show_info, verify, print_hashes,
                                                                print_state};
    const char *action = NULL, *path = NULL;
    struct replay_file file;
    struct job job = {call->rules, &file.replay};
    const option table[] = {
        {NULL, "ACTION", "What to do", .text = &action, .choices = ACTIONS, .required = true},
        {NULL, "FILE", "The replay", .text = &path, .required = true},
        {"tick", "N", "For `state`: the tick, rather than the last", .integer = &job.tick,
         .max = TICK_MAX, .given = &job.tick_given},
        {"json", NULL, "For `info`: print JSON", .flag = &job.json},
        {0},
    };
    int status =
        command_parse(call, table,
                      "info describes it. verify runs it again, and compares every hash.\n"
                      "hashes prints its hash log. state prints every field of one tick, as JSON.");
    if (status != OPTIONS_PARSED) return status;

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
