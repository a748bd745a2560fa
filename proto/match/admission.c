// The one decision on who gets into which match, and where they sit.
#include "proto/match/admission.h"

#include <string.h>

#define NO_SUCH_SEAT "the match has too few seats for that"

// The request, with what a token overrides in the hello already settled.
struct applicant {
    const struct admission_request *request;
    const struct hello *hello;
    const struct claims *claims;      // NULL on a server with no key.
    const struct match_status *match; // NULL if there is none for this client.

    // The player, and then each guest, with the seats that they ask for.
    uint32_t count;
    struct seating requested[VOLLEY_SEATS_MAX];
};

static void list_requested(struct applicant *applicant) {
    const struct claims *claims = applicant->claims;
    const struct hello *hello = applicant->hello;
    const struct guest *guests = claims ? claims->guests : hello->guests;
    applicant->requested[0] =
        claims ? (struct seating){claims->seat, false, claims->player, claims->data}
               : (struct seating){hello->seat, false, hello->player, hello->data};
    applicant->count = 1;
    if (applicant->requested[0].seat == VOLLEY_SPECTATOR) return;
    for (uint32_t i = 0; i < (claims ? claims->guest_count : hello->guest_count); i++)
        applicant->requested[applicant->count++] =
            (struct seating){guests[i].seat, false, guests[i].player, guests[i].data};
}

static bool is_spectator(const struct applicant *applicant) {
    return applicant->requested[0].seat == VOLLEY_SPECTATOR;
}

static bool fits(const struct applicant *applicant, uint32_t seat_count) {
    for (uint32_t i = 0; i < applicant->count; i++)
        if (applicant->requested[i].seat >= (int)seat_count) return false;
    return applicant->count <= seat_count;
}

static struct admission refuse_with(enum refusal refusal, const char *text) {
    return (struct admission){.verdict = ADMIT_REFUSE, .refusal = refusal, .text = text};
}

static struct admission refuse(enum refusal refusal) {
    return refuse_with(refusal, NULL);
}

// ---- Tickets and tokens ----

// Takes the same time wherever two tickets differ, since they are secrets. All zero is no ticket.
static bool same_ticket(const uint8_t *first, const uint8_t *second) {
    uint8_t difference = 0, any = 0;
    for (size_t i = 0; i < VOLLEY_TICKET_SIZE; i++) {
        difference |= first[i] ^ second[i];
        any |= first[i];
    }
    return difference == 0 && any != 0;
}

static bool is_held_by_token(const struct match_seat_status *seat, const struct claims *claims) {
    return seat->held && memcmp(seat->token_id, claims->id, TOKEN_ID_SIZE) == 0;
}

// The first of the `candidates` that this client holds, or VOLLEY_ANY_SEAT. A ticket opens only a
// seat that is asked for.
static int find_held_seat(const struct match_seat_status *seats, seat_set candidates, int wanted,
                          const struct hello *hello, const struct claims *claims) {
    SEATS_EACH(candidates, index) {
        const struct match_seat_status *seat = &seats[index];
        if (wanted != index && wanted != VOLLEY_ANY_SEAT) continue;
        if (!seat->held || !same_ticket(seat->ticket, hello->ticket)) continue;
        if (!claims || is_held_by_token(seat, claims)) return index;
    }
    return VOLLEY_ANY_SEAT;
}

bool admission_holds_seat(const struct match_seat_status seats[VOLLEY_SEATS_MAX],
                          const struct hello *hello, const struct claims *claims) {
    const int wanted = claims ? claims->seat : hello->seat;
    return find_held_seat(seats, seats_below(VOLLEY_SEATS_MAX), wanted, hello, claims) >= 0;
}

bool admission_accepts_token(const struct hello *hello, const struct claims *claims,
                             enum refusal *refusal) {
    *refusal = hello->token[0] ? REFUSAL_TOKEN_INVALID : REFUSAL_TOKEN_MISSING;
    if (!claims) return false;
    *refusal = REFUSAL_TOKEN_MATCH;
    return strcmp(claims->match, hello->match) == 0;
}

// A token admits one ticket to one match. Within that match it outlasts its time of expiry.
static bool check_token(const struct applicant *applicant, enum refusal *refusal) {
    const struct token_history *use = &applicant->request->token;
    const struct match_status *match = applicant->match;
    bool same_client = use->used && same_ticket(use->ticket, applicant->hello->ticket);
    if (same_client && match && use->instance == match->instance) return true;

    *refusal = REFUSAL_TOKEN_EXPIRED;
    if (applicant->claims->expires_unix_s < applicant->request->now_unix_s) return false;
    *refusal = REFUSAL_TOKEN_REUSED;
    if (use->used && (!same_client || use->match_began)) return false;

    // A resumed match knows its seats' tokens, even if the server has forgotten that they were
    // used.
    return !match || is_spectator(applicant) ||
           !is_held_by_token(&match->seats[applicant->requested[0].seat], applicant->claims);
}

// ---- Places ----

static struct admission decide_without_match(const struct applicant *applicant) {
    const struct admission_request *request = applicant->request;
    if (applicant->hello->intent == VOLLEY_JOIN) return refuse(REFUSAL_NO_MATCH);
    if (is_spectator(applicant)) return refuse(REFUSAL_NO_MATCH_YET);
    if (applicant->claims && request->is_set_up_name)
        return refuse_with(REFUSAL_OVER, "the match that was set up under this name is over");
    if (request->is_faulty_name) return refuse_with(REFUSAL_SETUP, NAME_HAS_CRASHED);
    if (!request->can_create) return refuse(request->why_not_create);
    if (!fits(applicant, request->new_match_seats)) return refuse_with(REFUSAL_SETUP, NO_SUCH_SEAT);
    return (struct admission){.verdict = ADMIT_CREATE};
}

static struct admission decide_on_spectator(const struct applicant *applicant) {
    const struct match_status *match = applicant->match;
    if (!applicant->request->can_spectate || match->spectators >= match->spectators_max)
        return refuse(REFUSAL_SPECTATORS);
    return (struct admission){ADMIT_SPECTATOR, 1, {applicant->requested[0]}};
}

// Only a token that is new takes a seat over, so the one that it displaces cannot take it back.
static bool take_over_seat(const struct applicant *applicant, bool is_back, struct seating *seating,
                           enum refusal *refusal) {
    *refusal = REFUSAL_SEAT_TAKEN;
    if (!applicant->claims ||
        strcmp(applicant->match->seats[seating->seat].player, seating->player) != 0)
        return false;
    *refusal = REFUSAL_REPLACED;
    return seating->same_player =
               !is_back && !applicant->hello->rejoin && !applicant->request->token.used;
}

// Turns a requested seat into one of the `candidates`, or returns false and why.
static bool find_seat(const struct applicant *applicant, bool is_back, seat_set candidates,
                      struct seating *seating, enum refusal *refusal) {
    const struct match_status *match = applicant->match;
    const int wanted = seating->seat;
    const int held =
        find_held_seat(match->seats, candidates, wanted, applicant->hello, applicant->claims);
    if (is_back && held >= 0) {
        seating->seat = held;
        return seating->same_player = true;
    }
    if (wanted >= 0 && match->seats[wanted].held)
        return take_over_seat(applicant, is_back, seating, refusal);
    *refusal = REFUSAL_FULL;
    SEATS_EACH(match->takes_newcomers ? candidates : 0, seat) {
        if (match->seats[seat].held || (wanted != seat && wanted != VOLLEY_ANY_SEAT)) continue;
        seating->seat = seat;
        return true;
    }
    return false;
}

// With `is_back`, the client holds its own seat already.
static struct admission decide_on_players(const struct applicant *applicant, bool is_back) {
    if (!fits(applicant, applicant->match->seat_count))
        return refuse_with(REFUSAL_FULL, NO_SUCH_SEAT);
    struct admission admission = {ADMIT_SEAT, applicant->count};
    seat_set candidates = seats_below(applicant->match->seat_count);
    for (uint32_t i = 0; i < applicant->count; i++) {
        enum refusal refusal;
        admission.seatings[i] = applicant->requested[i];
        if (!find_seat(applicant, is_back, candidates, &admission.seatings[i], &refusal))
            return refuse(refusal);
        candidates &= (seat_set)~seat_bit(admission.seatings[i].seat);
    }
    return admission;
}

struct admission admission_decide(const struct admission_request *request) {
    const struct hello *hello = request->hello;
    struct applicant applicant = {request, hello, NULL, request->match};
    enum refusal refusal;
    if (request->needs_token) {
        if (!admission_accepts_token(hello, request->claims, &refusal)) return refuse(refusal);
        applicant.claims = request->claims;
    }
    list_requested(&applicant);

    // A client whose last match never began may wait in another of the name.
    bool was_in_match = hello->rejoin || request->instance_began;
    if (was_in_match && !applicant.match)
        return refuse_with(REFUSAL_NO_MATCH, "there is no such match any more: the match is over");
    if (was_in_match &&
        (applicant.match->phase == MATCH_FINISHED || hello->instance != applicant.match->instance))
        return refuse(REFUSAL_OVER);
    if (applicant.match && applicant.match->phase == MATCH_FINISHED) applicant.match = NULL;

    if (applicant.match && admission_holds_seat(applicant.match->seats, hello, applicant.claims))
        return decide_on_players(&applicant, true);
    if (applicant.match && applicant.match->phase == MATCH_OVER) {
        if (was_in_match && !is_spectator(&applicant)) return refuse(REFUSAL_OVER);
        if (!was_in_match) applicant.match = NULL;
    }

    if (applicant.claims && !check_token(&applicant, &refusal)) {
        const bool is_spent = refusal == REFUSAL_TOKEN_REUSED && !applicant.match;
        return refuse_with(refusal,
                           is_spent ? "the token was already used, and its match is over" : NULL);
    }
    const uint64_t instance = applicant.claims ? applicant.claims->instance : 0;
    if (instance != 0 && (!applicant.match || applicant.match->instance != instance))
        return refuse_with(REFUSAL_OVER, "the match that the token is for is over");
    if (!applicant.match) return decide_without_match(&applicant);
    const bool is_own = request->is_creator || hello->instance == applicant.match->instance;
    if (hello->intent == VOLLEY_CREATE && !is_own) return refuse(REFUSAL_NAME_TAKEN);
    if (is_spectator(&applicant)) return decide_on_spectator(&applicant);
    return decide_on_players(&applicant, false);
}
