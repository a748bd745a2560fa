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
#define AGREED_STATE "agreed.state"
#define SERVER_STATE "server.state"

enum { FACTS_BYTES_MAX = 64 << 10 };

// ---- Writing ----

// An empty part is left out.
static bool write_part(const char *folder, const char *name, const struct buffer *part,
                       volley_error *error) {
    char path[PATH_MAX];
    if (part->size == 0) return true;
    if (!file_join(path, folder, name, error)) return false;
    return file_write(path, part->bytes, part->size, FILE_SHARED, error);
}

static bool write_facts(const char *folder, const struct bundle_facts *facts, const char *match,
                        volley_error *error) {
    char path[PATH_MAX];
    if (!file_join(path, folder, FACTS, error)) return false;
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddStringToObject(tree, "format", "volley-bundle");
    cJSON_AddNumberToObject(tree, "version", BUNDLE_FORMAT);
    cJSON_AddStringToObject(tree, "match", match);
    cJSON_AddStringToObject(tree, "player", facts->player);
    if (facts->seat >= 0) cJSON_AddNumberToObject(tree, "seat", facts->seat);
    json_add_build(tree, "client_build", &facts->client);
    json_add_build(tree, "server_build", &facts->server);
    cJSON_AddNumberToObject(tree, "agreed_tick", facts->agreed_tick);
    cJSON_AddNumberToObject(tree, "reported_tick", facts->reported_tick);
    return json_write_file(path, tree, FILE_SHARED, error);
}

static bool write_draft(const char *draft, const struct bundle_facts *facts,
                        const struct buffer *evidence, const struct bundle_states *states,
                        const struct replay_file *match, volley_error *error) {
    const struct buffer whole_records = {match->bytes, match->replay.whole_size};
    if (!file_make_folder(draft, error)) return false;
    if (!write_part(draft, REPLAY, &whole_records, error)) return false;
    if (!write_part(draft, EVIDENCE, evidence, error)) return false;
    if (!write_part(draft, AGREED_STATE, &states->agreed, error)) return false;
    if (!write_part(draft, SERVER_STATE, &states->server, error)) return false;
    return write_facts(draft, facts, match->replay.header.match, error);
}

bool bundle_save(const char *folder, const struct bundle_facts *facts,
                 const struct buffer *evidence, const struct bundle_states *states,
                 const char *replay_path, volley_error *error) {
    char draft[PATH_MAX];
    const char *slash = strrchr(folder, '/'), *name = slash ? slash + 1 : folder;
    snprintf(draft, sizeof draft, "%.*spartial-%s", (int)(name - folder), folder, name);

    struct replay_file match;
    bool saved = replay_file_open(&match, replay_path, error);
    if (saved) saved = write_draft(draft, facts, evidence, states, &match, error);
    if (saved && rename(draft, folder) != 0) saved = file_fail(error, folder);
    if (!saved) file_remove_tree(draft, NULL);
    replay_file_close(&match);
    return saved;
}

// ---- Reading ----

bool bundle_is_one(const char *folder) {
    char path[PATH_MAX];
    return file_join(path, folder, FACTS, NULL) && access(path, F_OK) == 0;
}

static bool read_facts(const char *folder, struct bundle_facts *facts, volley_error *error) {
    char path[PATH_MAX];
    if (!file_join(path, folder, FACTS, error)) return false;
    cJSON *tree = json_read_file(path, FACTS_BYTES_MAX, error);
    if (!tree) return false;
    uint32_t version = 0, seat = 0;
    json_get_whole(tree, "version", &version);
    snprintf(facts->player, sizeof facts->player, "%s", json_get_text(tree, "player"));
    facts->seat = json_get_whole(tree, "seat", &seat) && seat < VOLLEY_SEATS_MAX ? (int)seat
                                                                                 : VOLLEY_SPECTATOR;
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
static bool read_part(const char *folder, const char *name, size_t max_bytes, struct buffer *part,
                      volley_error *error) {
    char path[PATH_MAX];
    if (!file_join(path, folder, name, error)) return false;
    if (access(path, F_OK) != 0) return true;
    part->bytes = file_read(path, max_bytes, &part->size, error);
    return part->bytes != NULL;
}

static bool read_evidence(struct bundle *bundle) {
    struct wire wire = wire_reader(bundle->evidence_bytes.bytes, bundle->evidence_bytes.size);
    wire_evidence(&wire, replay_shape(&bundle->match.replay), &bundle->evidence);
    return bundle->has_evidence = wire_done(&wire);
}

bool bundle_open(struct bundle *bundle, const char *folder, volley_error *error) {
    char path[PATH_MAX];
    *bundle = (struct bundle){0};
    if (!read_facts(folder, &bundle->facts, error)) return false;
    if (!file_join(path, folder, REPLAY, error)) return false;
    if (!replay_file_open(&bundle->match, path, error)) return false;
    if (!read_part(folder, EVIDENCE, EVIDENCE_BYTES_MAX, &bundle->evidence_bytes, error))
        return false;
    if (!read_part(folder, AGREED_STATE, STATE_BYTES_MAX, &bundle->agreed_state, error))
        return false;
    if (!read_part(folder, SERVER_STATE, STATE_BYTES_MAX, &bundle->server_state, error))
        return false;
    if (!bundle->evidence_bytes.bytes || read_evidence(bundle)) return true;
    return volley_fail(error, "%s/" EVIDENCE ": the file is damaged", folder);
}

void bundle_close(struct bundle *bundle) {
    replay_file_close(&bundle->match);
    buffer_free(&bundle->evidence_bytes);
    buffer_free(&bundle->agreed_state);
    buffer_free(&bundle->server_state);
}
