// Checks a session's options.
#include "proto/session/options.h"

#include "proto/timeline/pack.h"
#include "proto/wire/claims.h"
#include "proto/wire/text.h"

#include <string.h>

// A struct of another size has another layout, so it gets only its `size`, which is then refused.
void volley_session_defaults(volley_session_options *options, size_t size) {
    if (size == sizeof *options) *options = (volley_session_options)VOLLEY_SESSION_DEFAULTS;
    options->size = size;
}

bool session_options_copy(volley_session_options *copy, const volley_session_options *given,
                          volley_error *error) {
    if (!given || given->size != sizeof *given)
        return volley_fail(
            error, "the options must start from VOLLEY_SESSION_DEFAULTS of Volley " VOLLEY_VERSION
                   ": rebuild the program with its headers or binding");
    *copy = *given;
    if (copy->seat < VOLLEY_ANY_SEAT || copy->seat >= VOLLEY_SEATS_MAX)
        return volley_fail(error, "there is no seat %d", copy->seat);
    if (copy->seats > VOLLEY_SEATS_MAX || copy->min_players > VOLLEY_SEATS_MAX)
        return volley_fail(error, "a match has at most %d seats", VOLLEY_SEATS_MAX);
    if (copy->guest_count > GUESTS_MAX || (copy->guest_count > 0 && !copy->guests))
        return volley_fail(error, "a player has a list of at most %d guests", GUESTS_MAX);
    if (copy->guest_count > 0 && copy->seat == VOLLEY_SPECTATOR)
        return volley_fail(error, "a spectator has no guests");
    if ((unsigned)copy->intent > VOLLEY_JOIN)
        return volley_fail(error, "the intent is no volley_intent");
    if (copy->window_ticks < 1 || copy->window_ticks > WINDOW_TICKS_MAX)
        return volley_fail(error, "the window must be from 1 to %d ticks", WINDOW_TICKS_MAX);
    if (copy->input_delay_ticks < VOLLEY_DELAY_AUTO || copy->input_delay_ticks > DELAY_TICKS_MAX)
        return volley_fail(error, "the input delay must be automatic, or from 0 to %d ticks",
                           DELAY_TICKS_MAX);
    if (copy->history_ticks < 1 || copy->history_ticks > HISTORY_TICKS_MAX)
        return volley_fail(error, "the history must be from 1 to %d ticks", HISTORY_TICKS_MAX);
    return !copy->token || token_check_size(strlen(copy->token), error);
}

static bool copy_name(char *copy, size_t capacity, const char *name, const char *what,
                      volley_error *error) {
    if (!name) return true;
    if (strlen(name) >= capacity || !text_is_plain(name))
        return volley_fail(error,
                           "the %s must be at most %u bytes of UTF-8, with no control character",
                           what, (unsigned)capacity - 1);
    strcpy(copy, name);
    return true;
}

static bool copy_guests(const volley_session_options *options, struct hello *hello,
                        volley_error *error) {
    hello->guest_count = (uint32_t)options->guest_count;
    for (size_t i = 0; i < options->guest_count; i++) {
        const volley_player *given = &options->guests[i];
        struct guest *guest = &hello->guests[i];
        if (!copy_name(guest->player, sizeof guest->player, given->name, "guest's name", error) ||
            !json_object_compact(given->data, "a guest's data", guest->data, sizeof guest->data,
                                 error))
            return false;
    }
    return true;
}

bool session_options_to_hello(const volley_session_options *options, const volley_rules *rules,
                              struct hello *hello, volley_error *error) {
    *hello = (struct hello){.seat = options->seat,
                            .build = build_of(rules),
                            .request = {.has_seed = options->has_seed,
                                        .seed = options->seed,
                                        .seats = options->seats,
                                        .min_players = options->min_players},
                            .intent = options->intent};
    struct match_request *request = &hello->request;
    memcpy(hello->ticket, options->ticket, sizeof hello->ticket);
    if (!copy_name(hello->match, sizeof hello->match, options->match, "match's name", error))
        return false;
    if (!copy_name(hello->player, sizeof hello->player, options->player, "player's name", error))
        return false;
    if (!copy_name(hello->token, sizeof hello->token, options->token, "token", error)) return false;
    if (!copy_name(request->pack, sizeof request->pack, options->pack, "pack's name", error))
        return false;
    hello->shipped_packs = options->has_files || options->pack_folder ? UINT64_MAX : 0;
    for (const volley_pack *const *pack = rules->packs; pack && *pack; pack++)
        hello->shipped_packs |= (*pack)->name ? pack_name_bit((*pack)->name) : 0;
    if (!copy_guests(options, hello, error)) return false;
    if (!json_object_compact(options->player_data, "the player's data", hello->data,
                             sizeof hello->data, error))
        return false;
    return json_object_compact(options->settings, "the settings", request->settings,
                               sizeof request->settings, error);
}
