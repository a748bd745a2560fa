// A save: a signature, a header, the game's bytes, and a checksum of all that.
#include "proto/timeline/save.h"

#include "sim/hash/hash.h"

#include <stdio.h>
#include <string.h>

#define SIGNATURE "VSV\x1a"

static void wire_start(struct wire *wire, uint32_t *format) {
    char signature[] = SIGNATURE;
    wire_bytes(wire, signature, strlen(SIGNATURE));
    wire_require(wire, strcmp(signature, SIGNATURE) == 0);
    wire_u32(wire, format);
}

static void wire_save(struct wire *wire, struct save *save) {
    wire_name(wire, save->game, sizeof save->game);
    wire_count(wire, &save->version, UINT32_MAX);
    wire_name(wire, save->pack, sizeof save->pack);
    wire_u64(wire, &save->pack_hash);
    wire_setup(wire, &save->setup);
    wire_setup_seats(wire, &save->setup);
    wire_count(wire, &save->tick, TICK_MAX);
    wire_count(wire, &save->revision, REVISIONS_MAX);
    wire_bool(wire, &save->is_own_format);
    wire_span(wire, &save->bytes, &save->size, STATE_BYTES_MAX);
}

static bool write_whole(const struct timeline *timeline, const struct buffer *game,
                        bool is_own_format, struct buffer *out, volley_error *error) {
    const volley_rules *rules = timeline->rules;
    struct save save = {.version = rules->version,
                        .tick = timeline->tick,
                        .revision = timeline->revision,
                        .pack_hash = timeline->packs[0]->hash,
                        .setup = timeline->setup,
                        .is_own_format = is_own_format,
                        .bytes = game->bytes,
                        .size = game->size};
    snprintf(save.game, sizeof save.game, "%s", rules->name);
    snprintf(save.pack, sizeof save.pack, "%s", timeline->packs[0]->name);
    out->size = 0;
    struct wire wire = wire_appender(out);
    wire_start(&wire, &(uint32_t){SAVE_FORMAT});
    wire_save(&wire, &save);
    wire_u64(&wire, &(uint64_t){hash_bytes(out->bytes, out->size)});
    return wire_done(&wire) || volley_fail(error, "out of memory");
}

bool save_write_state(const struct timeline *timeline, struct buffer *out, volley_error *error) {
    struct snapshot snapshot = {0};
    const bool good = timeline_save_unhashed(timeline, &snapshot, error) &&
                      write_whole(timeline, &snapshot.state, false, out, error);
    buffer_free(&snapshot.state);
    return good;
}

bool save_write(const struct timeline *timeline, struct buffer *out, volley_error *error) {
    struct buffer own = {0};
    const bool good = timeline_write_save(timeline, &own, error) &&
                      (own.size > 0 ? write_whole(timeline, &own, true, out, error)
                                    : save_write_state(timeline, out, error));
    buffer_free(&own);
    return good;
}

bool save_read(struct save *save, const uint8_t *bytes, size_t size, volley_error *error) {
    struct wire wire = wire_reader(bytes, size);
    uint32_t format = 0;
    *save = (struct save){0};
    wire_start(&wire, &format);
    if (wire.failed) return volley_fail(error, "this is not a save");
    if (format != SAVE_FORMAT)
        return volley_fail(error, "the save has format %u, and this build reads format %d", format,
                           SAVE_FORMAT);
    wire_save(&wire, save);
    const uint64_t expected = hash_bytes(bytes, wire.at);
    uint64_t stored = 0;
    wire_u64(&wire, &stored);
    if (wire_done(&wire) && stored == expected && save->setup.instance != 0) return true;
    return volley_fail(error, "the save is damaged, or cut short");
}

void save_fill_setup(const struct save *save, struct match_setup *setup) {
    setup->continues = save->setup.instance;
    if (setup->seats == 0 && setup->min_players == 0) setup->min_players = save->setup.min_players;
    if (setup->seats == 0) setup->seats = save->setup.seats;
    if (!setup->settings[0]) memcpy(setup->settings, save->setup.settings, sizeof setup->settings);
    if (!save->is_own_format) setup->seed = save->setup.seed;
}

static bool check_state_fits(const struct save *save, const volley_rules *rules,
                             const struct pack *pack, const struct match_setup *setup,
                             volley_error *error) {
    if (save->version != rules->version)
        return volley_fail(error,
                           "the save is a snapshot of %s version %u, which version %u cannot "
                           "continue; only a game's own `write_save` format outlives its versions",
                           save->game, save->version, rules->version);
    if (save->revision > 0)
        return volley_fail(error, "the save is a snapshot of a match that had reloaded its pack, "
                                  "and cannot be continued");
    if (save->pack_hash != pack->hash)
        return volley_fail(error,
                           "the save is a snapshot that needs the pack '%s' exactly as it was then",
                           save->pack);
    if (strcmp(save->setup.settings, setup->settings) == 0 && save->setup.seed == setup->seed)
        return true;
    return volley_fail(error, "the save is a snapshot, which keeps its match's settings and seed");
}

static bool load_game(const struct save *save, struct timeline *timeline, volley_error *error) {
    const struct snapshot state = {.state = {(uint8_t *)save->bytes, save->size}};
    volley_error why = {"it gives no reason"};
    if (save->is_own_format ? !timeline_read_save(timeline, save->bytes, save->size, &why)
                            : !timeline_restore(timeline, &state, &why))
        return volley_fail(error, "the game refuses the save: %s", why.message);

    // Such a match would end at once, and give a victory for no play.
    volley_result result;
    if (!timeline_check_result(timeline, &result, &why))
        return volley_fail(error, "the saved game cannot go on: %s", why.message);
    return result.outcome == VOLLEY_RUNNING || volley_fail(error, "the saved game is over");
}

bool save_continue(const struct save *save, struct timeline *timeline, const volley_rules *rules,
                   struct pack *pack, const struct match_setup *setup, volley_error *error) {
    *timeline = (struct timeline){0};
    if (strcmp(save->game, rules->name) != 0)
        return volley_fail(error, "the save is of the game '%s', not '%s'", save->game,
                           rules->name);
    if (save->is_own_format && !rules->read_save)
        return volley_fail(
            error, "the save is in the game's own format, and version %u has no `read_save`",
            rules->version);
    if (!save->is_own_format && !check_state_fits(save, rules, pack, setup, error)) return false;
    if (!timeline_open_with(timeline, rules, pack, setup, error)) return false;
    if (load_game(save, timeline, error)) return true;
    timeline_close(timeline);
    return false;
}
