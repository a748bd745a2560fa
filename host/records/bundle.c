// A desync bundle: a folder with both sides' states, the client's evidence and the replay so far.
#include "host/records/bundle.h"

#include "host/system/file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FACTS "bundle.json"
#define REPLAY "match.vrp"
#define EVIDENCE "client.evidence"
#define SERVER_STATE "server.state"

enum { FACTS_BYTES_MAX = 64 << 10 };

static bool read_evidence(struct bundle *bundle) {
    struct wire wire = wire_reader(bundle->evidence_bytes.bytes, bundle->evidence_bytes.size);
    wire_evidence(&wire, bundle->match.replay.header.input_size, &bundle->evidence);
    return bundle->has_evidence = wire_done(&wire);
}

// ---- Writing ----

static bool put(const char *folder, const char *name, const void *bytes, size_t size,
                volley_error *error) {
    char path[PATH_MAX];
    return size == 0 || (file_join(path, folder, name, error) &&
                         file_write(path, bytes, size, FILE_SHARED, error));
}

static bool put_facts(const char *folder, const struct bundle *bundle, volley_error *error) {
    const struct bundle_facts *facts = &bundle->facts;
    char path[PATH_MAX];
    if (!file_join(path, folder, FACTS, error)) return false;
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddStringToObject(tree, "format", "volley-bundle");
    cJSON_AddNumberToObject(tree, "version", BUNDLE_FORMAT);
    cJSON_AddStringToObject(tree, "match", bundle->match.replay.header.match);
    cJSON_AddStringToObject(tree, "player", facts->player);
    if (facts->seat >= 0) cJSON_AddNumberToObject(tree, "seat", facts->seat);
    json_add_build(tree, "client_build", &facts->client);
    json_add_build(tree, "server_build", &facts->server);
    cJSON_AddNumberToObject(tree, "agreed_tick", facts->agreed_tick);
    cJSON_AddNumberToObject(tree, "reported_tick", facts->reported_tick);
    return json_write_file(path, tree, FILE_SHARED, error);
}

// A server keeps no old states, so it runs its journal again. The hash proves that it got the same.
static void recompute_server_state(struct bundle *bundle, const volley_rules *rules) {
    const struct replay *replay = &bundle->match.replay;
    uint32_t tick = bundle->evidence.state_tick;
    struct timeline timeline;
    struct snapshot snapshot = {0};
    if (replay_start(replay, rules, &timeline, NULL) && tick > 0 &&
        replay_seek(replay, &timeline, tick, NULL) && timeline_save(&timeline, &snapshot, NULL) &&
        snapshot.hash == replay_tick(replay, tick)->hash) {
        bundle->server_state = snapshot.state;
    } else {
        buffer_free(&snapshot.state);
    }
    timeline_close(&timeline);
}

bool bundle_write(const char *folder, const volley_rules *rules, const struct bundle_facts *facts,
                  const struct buffer *evidence, const char *replay_path, volley_error *error) {
    char draft[PATH_MAX];
    const char *slash = strrchr(folder, '/'), *name = slash ? slash + 1 : folder;
    snprintf(draft, sizeof draft, "%.*spartial-%s", (int)(name - folder), folder, name);
    struct bundle bundle = {.facts = *facts, .evidence_bytes = *evidence};
    bool good = replay_file_open(&bundle.match, replay_path, error);
    if (good && read_evidence(&bundle)) recompute_server_state(&bundle, rules);
    good = good && file_make_folder(draft, error) &&
           put(draft, REPLAY, bundle.match.bytes, bundle.match.replay.whole_size, error) &&
           put(draft, EVIDENCE, evidence->bytes, evidence->size, error) &&
           put(draft, SERVER_STATE, bundle.server_state.bytes, bundle.server_state.size, error) &&
           put_facts(draft, &bundle, error) &&
           (rename(draft, folder) == 0 || file_fail(error, folder));
    bundle.evidence_bytes = (struct buffer){0};
    bundle_close(&bundle);
    return good;
}

// ---- Reading ----

bool bundle_is_one(const char *folder) {
    char path[PATH_MAX];
    return file_join(path, folder, FACTS, NULL) && access(path, F_OK) == 0;
}

static bool get_facts(const char *folder, struct bundle_facts *facts, volley_error *error) {
    char path[PATH_MAX];
    cJSON *tree =
        file_join(path, folder, FACTS, error) ? json_read_file(path, FACTS_BYTES_MAX, error) : NULL;
    if (!tree) return false;
    uint32_t version = 0, seat = 0;
    json_get_whole(tree, "version", &version);
    snprintf(facts->player, sizeof facts->player, "%s", json_get_text(tree, "player"));
    facts->seat =
        json_get_whole(tree, "seat", &seat) && seat < VOLLEY_SEATS ? (int)seat : VOLLEY_SPECTATOR;
    facts->client = json_get_build(tree, "client_build");
    facts->server = json_get_build(tree, "server_build");
    json_get_whole(tree, "agreed_tick", &facts->agreed_tick);
    json_get_whole(tree, "reported_tick", &facts->reported_tick);
    cJSON_Delete(tree);
    return version == BUNDLE_FORMAT ||
           volley_fail(error, "%s: this bundle has format %u, and this build reads format %d", path,
                       version, BUNDLE_FORMAT);
}

// A part may be missing.
static bool get(const char *folder, const char *name, size_t max_bytes, struct buffer *part,
                volley_error *error) {
    char path[PATH_MAX];
    if (!file_join(path, folder, name, error)) return false;
    if (access(path, F_OK) != 0) return true;
    part->bytes = file_read(path, max_bytes, &part->size, error);
    return part->bytes != NULL;
}

bool bundle_open(struct bundle *bundle, const char *folder, volley_error *error) {
    char path[PATH_MAX];
    *bundle = (struct bundle){0};
    if (!get_facts(folder, &bundle->facts, error) || !file_join(path, folder, REPLAY, error) ||
        !replay_file_open(&bundle->match, path, error) ||
        !get(folder, EVIDENCE, EVIDENCE_BYTES_MAX, &bundle->evidence_bytes, error) ||
        !get(folder, SERVER_STATE, STATE_BYTES_MAX, &bundle->server_state, error))
        return false;
    return !bundle->evidence_bytes.bytes || read_evidence(bundle) ||
           volley_fail(error, "%s/" EVIDENCE ": the file is damaged", folder);
}

void bundle_close(struct bundle *bundle) {
    replay_file_close(&bundle->match);
    buffer_free(&bundle->evidence_bytes);
    buffer_free(&bundle->server_state);
}
