// The file that marks a match as unfinished. Version 2 is version 1 with more keys.
#include "server/matches/seats_file.h"

#include "host/records/json_file.h"

enum { SEATS_FORMAT = 2, SEATS_BYTES_MAX = 64 << 10 };

// Settings and players' data are strings here, so that they come back byte for byte.
static void add_identity(cJSON *tree, const struct match_identity *identity) {
    cJSON *match = cJSON_AddObjectToObject(tree, "match");
    cJSON_AddStringToObject(match, "name", identity->name);
    identity_add(match, identity);
    cJSON_ReplaceItemInObjectCaseSensitive(match, "settings",
                                           cJSON_CreateString(identity->setup.settings));
}

static cJSON *seat_to_json(const struct match_seat_status *seat) {
    cJSON *entry = cJSON_CreateObject();
    if (!seat->held) return entry;
    cJSON_AddStringToObject(entry, "player", seat->player);
    json_add_hex(entry, "ticket", seat->ticket, sizeof seat->ticket);
    json_add_hex(entry, "token", seat->token_id, sizeof seat->token_id);
    cJSON_AddStringToObject(entry, "data", seat->data);
    return entry;
}

bool seats_file_write(const struct seats_file *file, struct buffer *text) {
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddNumberToObject(tree, "version", SEATS_FORMAT);
    add_identity(tree, &file->identity);
    cJSON_AddBoolToObject(tree, "started", file->started);
    cJSON_AddNumberToObject(tree, "desyncs", file->desyncs);
    cJSON *seats = cJSON_AddArrayToObject(tree, "seats");
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        cJSON_AddItemToArray(seats, seat_to_json(&file->seats[seat]));
    json_append_line(text, tree);
    cJSON_Delete(tree);
    return text->size > 0;
}

static bool read_identity(const cJSON *match, struct match_identity *identity,
                          volley_error *error) {
    struct match_setup *setup = &identity->setup;
    snprintf(identity->game, sizeof identity->game, "%s", json_get_text(match, "game"));
    snprintf(identity->pack, sizeof identity->pack, "%s", json_get_text(match, "pack"));
    if (!json_get_name(match, "name", identity->name, error)) return false;
    if (!json_get_whole(match, "version", &identity->version) ||
        !json_get_hash(match, "instance", &setup->instance) || setup->instance == 0 ||
        !seed_parse(json_get_text(match, "seed"), &setup->seed))
        return volley_fail(error, "its seats file is damaged");
    return json_object_compact(json_get_text(match, "settings"), "the settings", setup->settings,
                               sizeof setup->settings, error);
}

static void read_seat(const cJSON *entry, struct match_seat_status *seat) {
    seat->held = json_get_hex(entry, "ticket", seat->ticket, sizeof seat->ticket);
    json_get_hex(entry, "token", seat->token_id, sizeof seat->token_id);
    json_get_name(entry, "player", seat->player, NULL);
    json_object_compact(json_get_text(entry, "data"), "", seat->data, sizeof seat->data, NULL);
}

static bool read_tree(const cJSON *tree, struct seats_file *file, volley_error *error) {
    uint32_t version = 0;
    json_get_whole(tree, "version", &version);
    if (version < 1 || version > SEATS_FORMAT)
        return volley_fail(error, "its seats are in format %u", version);
    const cJSON *seats = cJSON_GetObjectItemCaseSensitive(tree, "seats");
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        read_seat(cJSON_GetArrayItem(seats, seat), &file->seats[seat]);
    file->started = !cJSON_IsFalse(cJSON_GetObjectItemCaseSensitive(tree, "started"));
    if (version == 1) return true;
    json_get_whole(tree, "desyncs", &file->desyncs);
    return read_identity(cJSON_GetObjectItemCaseSensitive(tree, "match"), &file->identity, error);
}

bool seats_file_read(const char *path, struct seats_file *file, volley_error *error) {
    *file = (struct seats_file){0};
    cJSON *tree = json_read_file(path, SEATS_BYTES_MAX, error);
    bool good = tree && read_tree(tree, file, error);
    cJSON_Delete(tree);
    return good;
}

bool seats_file_parse(const struct buffer *text, struct seats_file *file, volley_error *error) {
    *file = (struct seats_file){0};
    if (text->size == 0) return volley_fail(error, "its seats are missing");
    cJSON *tree = json_parse((const char *)text->bytes, text->size, error);
    bool good = tree && read_tree(tree, file, error);
    cJSON_Delete(tree);
    return good;
}
