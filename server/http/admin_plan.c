// Reads how a backend wants a match to be set up.
#include "server/http/handlers.h"

#include "proto/timeline/save.h"
#include "server/common/wall_clock.h"

#include <sodium.h>
#include <string.h>

static const cJSON *member(const struct call *call, const char *key) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(call->body, key);
    return cJSON_IsNull(item) ? NULL : item;
}

// Gives "" for a key that is missing.
static bool read_text(const struct call *call, const char *key, const char **text,
                      volley_error *error) {
    *text = json_get_text(call->body, key);
    if (!member(call, key) || cJSON_IsString(member(call, key))) return true;
    return volley_fail(error, "\"%s\" must be a string", key);
}

// Leaves a key that is missing as 0.
static bool read_seat_count(const struct call *call, const char *key, uint32_t *count,
                            volley_error *error) {
    if (!member(call, key)) return true;
    if (json_get_whole(call->body, key, count) && *count >= 1 && *count <= VOLLEY_SEATS_MAX)
        return true;
    return volley_fail(error, "\"%s\" must be a number from 1 to %d", key, VOLLEY_SEATS_MAX);
}

// `save` points into the plan's copy. Without a save, it stays all zero.
static bool read_save(const struct call *call, struct match_plan *plan, struct save *save,
                      volley_error *error) {
    const char *text;
    if (!read_text(call, "save", &text, error)) return false;
    if (!member(call, "save")) return true;
    struct buffer bytes = {0};
    const size_t length = strlen(text);
    const bool is_base64 =
        buffer_reserve(&bytes, length + 1) &&
        sodium_base642bin(bytes.bytes, bytes.capacity, text, length, " \r\n", &bytes.size, NULL,
                          sodium_base64_VARIANT_ORIGINAL) == 0;
    plan->save = is_base64 ? blob_create(bytes.bytes, bytes.size) : NULL;
    buffer_free(&bytes);
    if (!plan->save)
        return volley_fail(error, "\"save\" must be the bytes of a save, in base64 with padding");
    volley_error why;
    return save_read(save, plan->save->bytes, plan->save->size, &why) ||
           volley_fail(error, "\"save\": %s", why.message);
}

// A snapshot goes to its own version if that is served. Any other version then says why it cannot.
static struct served_game *choose_game(const struct call *call, const struct save *save,
                                       volley_error *error) {
    const struct catalog *catalog = call->api->table->catalog;
    const char *name;
    if (!read_text(call, "game", &name, error)) return NULL;
    if (!name[0]) name = save->game;
    struct served_game *game =
        name[0] ? catalog_newest_game(catalog, name) : catalog_default_game(catalog);
    if (!game) {
        volley_fail(error, "\"game\": the server does not play \"%.64s\"", name);
        return NULL;
    }
    if (!member(call, "version")) {
        const bool is_snapshot = save->game[0] && !save->is_own_format;
        struct served_game *own =
            is_snapshot ? catalog_find_game(catalog, name, save->version) : NULL;
        return own ? own : game;
    }
    uint32_t version;
    name = game->rules->name;
    game = json_get_whole(call->body, "version", &version)
               ? catalog_find_game(catalog, name, version)
               : NULL;
    if (!game) volley_fail(error, "\"version\": the server has no such version of %s", name);
    return game;
}

static bool read_setup(const struct call *call, const struct save *save, struct match_plan *plan,
                       volley_error *error) {
    struct match_setup *setup = &plan->setup;
    *setup = matches_default_setup(call->api->table);
    if (!json_get_object(call->body, "settings", setup->settings, sizeof setup->settings, error) ||
        !read_seat_count(call, "seats", &setup->seats, error) ||
        !read_seat_count(call, "min_players", &setup->min_players, error))
        return false;
    if (plan->save) save_fill_setup(save, setup);
    if (member(call, "seed") && !seed_parse(json_get_text(call->body, "seed"), &setup->seed))
        return volley_fail(error, "\"seed\" must be a string with a number of up to 64 bits: "
                                  "decimal with no leading zero, or hex after 0x");
    return matches_complete_setup(call->api->table, plan->game, setup, error);
}

static bool read_wait(const struct call *call, struct match_plan *plan, volley_error *error) {
    uint32_t wait_s = DEFAULT_WAIT_S;
    plan->wait_is_fixed = member(call, "wait") != NULL;
    if (plan->wait_is_fixed &&
        (!json_get_whole(call->body, "wait", &wait_s) || wait_s < 1 || wait_s > WAIT_MAX_S))
        return volley_fail(error, "\"wait\" must be a number of seconds from 1 to %d", WAIT_MAX_S);
    plan->waits_until_unix_s = wall_clock_s() + wait_s;
    return true;
}

bool read_plan(const struct call *call, struct match_plan *plan, volley_error *error) {
    const char *pack_name;
    struct save save = {0};
    volley_error why;
    *plan = (struct match_plan){0};
    if (!read_save(call, plan, &save, error)) return false;
    plan->game = choose_game(call, &save, error);
    if (!plan->game || !read_text(call, "pack", &pack_name, error)) return false;
    plan->pack = catalog_find_pack(plan->game, pack_name[0] ? pack_name : save.pack, &why);
    if (!plan->pack) return volley_fail(error, "\"pack\": %s", why.message);
    return read_setup(call, &save, plan, error) && read_wait(call, plan, error);
}
