// The one decision on who gets into which match, and where they sit.
#include "proto/match/admission.h"

#include <string.h>

// The request, with what a token overrides in the hello already settled.
struct applicant {
    const struct admission_request *request;
    const struct hello *hello;
    const struct claims *claims;      // NULL on a server with no key.
    const struct match_status *match; // NULL if there is none for this client.
    int seat;
};

static struct admission refuse_with(enum refusal refusal, const char *text) {
    return (struct admission){.verdict = ADMIT_REFUSE, .refusal = refusal, .text = text};
}

static struct admission refuse(enum refusal refusal) {
    return refuse_with(refusal, NULL);
}

static struct admission admit(const struct applicant *applicant, int seat, bool same_player) {
    const struct claims *claims = applicant->claims;
    return (struct admission){.verdict = seat == VOLLEY_SPECTATOR ? ADMIT_SPECTATOR : ADMIT_SEAT,
                              .seat = seat,
                              .same_player = same_player,
                              .player = claims ? claims->player : applicant->hello->player,
                              .data = claims ? claims->data : applicant->hello->data};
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

// The seat that this client holds, or VOLLEY_ANY_SEAT. A ticket opens only the seat that is asked
// for.
static int find_held_seat(const struct match_seat_status *seats, const struct hello *hello,
                          const struct claims *claims) {
    const int wanted = claims ? claims->seat : hello->seat;
    for (int index = 0; index < VOLLEY_SEATS; index++) {
        const struct match_seat_status *seat = &seats[index];
        if (wanted != index && wanted != VOLLEY_ANY_SEAT) continue;
        if (!seat->held || !same_ticket(seat->ticket, hello->ticket)) continue;
        if (!claims || is_held_by_token(seat, claims)) return index;
    }
    return VOLLEY_ANY_SEAT;
}

bool admission_holds_seat(const struct match_seat_status seats[VOLLEY_SEATS],
                          const struct hello *hello, const struct claims *claims) {
    return find_held_seat(seats, hello, claims) >= 0;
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
    return !match || applicant->seat < 0 ||
           !is_held_by_token(&match->seats[applicant->seat], applicant->claims);
}

// ---- Places ----

static struct admission decide_without_match(const struct applicant *applicant) {
    const struct admission_request *request = applicant->request;
    if (applicant->seat == VOLLEY_SPECTATOR) return refuse(REFUSAL_NO_MATCH_YET);
    if (applicant->claims && request->is_set_up_name)
        return refuse_with(REFUSAL_OVER, "the match that was set up under this name is over");
    if (request->is_faulty_name) return refuse_with(REFUSAL_SETUP, NAME_HAS_CRASHED);
    if (!request->can_create) return refuse(request->why_not_create);
    return (struct admission){.verdict = ADMIT_CREATE};
}

static struct admission decide_on_spectator(const struct applicant *applicant) {
    const struct match_status *match = applicant->match;
    if (!applicant->request->can_spectate || match->spectators >= match->spectators_max)
        return refuse(REFUSAL_SPECTATORS);
    return admit(applicant, VOLLEY_SPECTATOR, false);
}

// Only a token that is new takes a seat over, so the one that it displaces cannot take it back.
static struct admission decide_on_held_seat(const struct applicant *applicant) {
    const struct match_seat_status *seat = &applicant->match->seats[applicant->seat];
    if (!applicant->claims || strcmp(seat->player, applicant->claims->player) != 0)
        return refuse(REFUSAL_SEAT_TAKEN);
    if (applicant->hello->rejoin || applicant->request->token.used) return refuse(REFUSAL_REPLACED);
    return admit(applicant, applicant->seat, true);
}

static struct admission decide_on_player(const struct applicant *applicant) {
    const struct match_status *match = applicant->match;
    if (applicant->seat >= 0 && match->seats[applicant->seat].held)
        return decide_on_held_seat(applicant);
    for (int seat = 0; match->takes_newcomers && seat < VOLLEY_SEATS; seat++) {
        bool wanted = applicant->seat == seat || applicant->seat == VOLLEY_ANY_SEAT;
        if (wanted && !match->seats[seat].held) return admit(applicant, seat, false);
    }
    return refuse(REFUSAL_FULL);
}

struct admission admission_decide(const struct admission_request *request) {
    const struct hello *hello = request->hello;
    struct applicant applicant = {request, hello, NULL, request->match, hello->seat};
    enum refusal refusal;
    if (request->needs_token) {
        if (!admission_accepts_token(hello, request->claims, &refusal)) return refuse(refusal);
        applicant.claims = request->claims;
        applicant.seat = request->claims->seat;
    }

    // A client whose last match never began may wait in another of the name.
    bool was_in_match = hello->rejoin || request->instance_began;
    if (was_in_match && !applicant.match)
        return refuse_with(REFUSAL_NO_MATCH, "there is no such match any more: the match is over");
    if (was_in_match &&
        (applicant.match->phase == MATCH_FINISHED || hello->instance != applicant.match->instance))
        return refuse(REFUSAL_OVER);
    if (applicant.match && applicant.match->phase == MATCH_FINISHED) applicant.match = NULL;

    const int held_seat = applicant.match
                              ? find_held_seat(applicant.match->seats, hello, applicant.claims)
                              : VOLLEY_ANY_SEAT;
    if (held_seat >= 0) return admit(&applicant, held_seat, true);
    if (applicant.match && applicant.match->phase == MATCH_OVER) {
        if (was_in_match && applicant.seat != VOLLEY_SPECTATOR) return refuse(REFUSAL_OVER);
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
    if (applicant.seat == VOLLEY_SPECTATOR) return decide_on_spectator(&applicant);
    return decide_on_player(&applicant);
}
