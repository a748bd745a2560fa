// Who gets into which match: the table of cases, and then the same over a network.
#include "tests/net/scene.h"

enum {
    NOW_S = 1000,
    INSTANCE = 7,
    OTHER_INSTANCE = 8,
    ANY = VOLLEY_ANY_SEAT,
    WATCH = VOLLEY_SPECTATOR
};

// In each match, Ana holds seat 0 with ticket 1 and token 1, and ticket 9 once held a seat.
enum situation { NONE, WAITING, RUNNING, FULL, OVER, FINISHED, RESUMED, BUSY };

static const struct row {
    const char *story;
    enum situation situation;
    const char *expected;

    int seat;
    uint8_t ticket;
    bool rejoin;
    uint64_t instance;

    uint8_t token; // Not 0 on a server with a key.
    const char *player;
    uint64_t token_instance;
    bool expired, other_match, instance_began, is_set_up_name, is_faulty_name, is_creator;
    volley_intent intent;
    struct token_history history;
} ROWS[] = {
    {"the first player", NONE, "create", ANY, 2},
    {"the first player, on a full server", BUSY, "busy", ANY, 2},
    {"the second player", WAITING, "seat 1", ANY, 2},
    {"a third", FULL, "match_full", ANY, 3},
    {"a seat that is held", RUNNING, "seat_taken", 0, 2},
    {"a restarted client", FULL, "seat 0 again", ANY, 1},
    {"no ticket at all", FULL, "match_full", ANY, 0},
    {"one ticket, and the other seat", RUNNING, "seat 1", 1, 1},
    {"a spectator", RUNNING, "spectate", WATCH, 1},
    {"a spectator too many", FULL, "spectators_full", WATCH, 2},
    {"a spectator of a misspelt name", NONE, "no_match_yet", WATCH, 2},
    {"a spectator who comes after the end", OVER, "no_match_yet", WATCH, 2},
    {"a stranger, after the end", OVER, "create", ANY, 2},
    {"a holder, after the end", OVER, "seat 0 again", ANY, 1, true, .instance = INSTANCE},
    {"a holder, when all is over", FINISHED, "match_over", ANY, 1, true, .instance = INSTANCE},
    {"a player whose grace ran out", RUNNING, "seat 1", ANY, 9, true, .instance = INSTANCE},
    {"the same, after the end", OVER, "match_over", ANY, 9, true, .instance = INSTANCE},
    {"a sleeper, and no match", NONE, "no_match", ANY, 2, true, .instance = OTHER_INSTANCE},
    {"a sleeper, and a stranger's match", WAITING, "match_over", ANY, 2, true,
     .instance = OTHER_INSTANCE},
    {"a sleeper whose ticket file the stranger shares", WAITING, "match_over", ANY, 1, true,
     .instance = OTHER_INSTANCE},
    {"one who only waited in another", WAITING, "seat 1", ANY, 2, .instance = OTHER_INSTANCE},
    {"one who slept through its start", WAITING, "match_over", ANY, 2, .instance = OTHER_INSTANCE,
     .instance_began = true},
    {"the same, while it still runs", RUNNING, "seat 1", ANY, 9, .instance = INSTANCE,
     .instance_began = true},
    {"a name that has just crashed a server", NONE, "setup", ANY, 2, .is_faulty_name = true},
    {"a name that a backend has used, with no key", NONE, "create", ANY, 2, .is_set_up_name = true},
    {"one who only joins", WAITING, "seat 1", ANY, 2, .intent = VOLLEY_JOIN},
    {"the same, and no match", NONE, "no_match", ANY, 2, .intent = VOLLEY_JOIN},
    {"one who only creates", NONE, "create", ANY, 2, .intent = VOLLEY_CREATE},
    {"the same, and a stranger's match", WAITING, "name_taken", ANY, 2, .intent = VOLLEY_CREATE},
    {"the same, and their own", WAITING, "seat 1", ANY, 2, .intent = VOLLEY_CREATE,
     .is_creator = true},
    {"a seat that a new match would lack", NONE, "setup", 2, 2},
    {"a seat that the match lacks", WAITING, "match_full", 2, 2},

    {"a new token", NONE, "create", 0, 2, .token = 2},
    {"a token for another match", NONE, "token_match", 1, 2, .token = 2, .other_match = true},
    {"a token for this instance", WAITING, "seat 1", 1, 2, .token = 2, .token_instance = INSTANCE},
    {"a token for an earlier instance", WAITING, "match_over", 1, 2, .token = 2,
     .token_instance = OTHER_INSTANCE},
    {"the same, and no match", NONE, "match_over", 1, 2, .token = 2, .token_instance = INSTANCE},
    {"a token that comes after its set-up match", NONE, "match_over", 1, 2, .token = 2,
     .is_set_up_name = true},
    {"an expired token", RUNNING, "token_expired", 1, 2, .token = 2, .expired = true},
    {"the holder's expired token", RUNNING, "seat 0 again", 0, 1, .token = 1, .expired = true},
    {"a stolen token", RUNNING, "token_reused", 0, 2, .token = 1,
     .history = {true, true, INSTANCE, {1}}},
    {"the same, after a restart", RESUMED, "token_reused", 0, 2, .token = 1},
    {"a token whose match is done", NONE, "token_reused", 1, 2, .token = 2,
     .history = {true, true, INSTANCE, {2}}},
    {"the same, as the match lingers", OVER, "token_reused", 1, 2, .token = 2,
     .history = {true, true, INSTANCE, {2}}},
    {"the same, and a new match", WAITING, "token_reused", 1, 2, .token = 2,
     .history = {true, true, OTHER_INSTANCE, {2}}},
    {"a token whose match never began", NONE, "create", 1, 2, .token = 2,
     .history = {true, false, OTHER_INSTANCE, {2}}},
    {"an expired token whose grace ran out", RUNNING, "seat 1", 1, 9, .token = 2, .expired = true,
     .history = {true, true, INSTANCE, {9}}},
    {"a takeover", RUNNING, "seat 0 again", 0, 2, .token = 2},
    {"a takeover by another player", RUNNING, "seat_taken", 0, 2, .token = 2, .player = "Bo"},
    {"the laptop wakes", RUNNING, "replaced", 0, 9, true, .instance = INSTANCE, .token = 2,
     .history = {true, true, INSTANCE, {9}}},
    {"it slept in an earlier lobby", RUNNING, "replaced", 0, 5, .token = 2,
     .history = {true, false, OTHER_INSTANCE, {5}}},
    {"it wakes after a restart", RESUMED, "replaced", 0, 9, true, .instance = INSTANCE, .token = 2},
    {"it is restarted, with the shared ticket", RUNNING, "replaced", 0, 1, .token = 2,
     .history = {true, true, INSTANCE, {1}}},
    {"the partner's token, and a shared ticket", RUNNING, "seat 1", 1, 1, .token = 2,
     .player = "Bo"},
};
enum { ROW_COUNT = sizeof ROWS / sizeof *ROWS };

static struct match_status match_in(enum situation situation) {
    static const enum match_phase PHASES[BUSY + 1] = {[RUNNING] = MATCH_RUNNING,
                                                      [FULL] = MATCH_RUNNING,
                                                      [RESUMED] = MATCH_RUNNING,
                                                      [OVER] = MATCH_OVER,
                                                      [FINISHED] = MATCH_FINISHED};
    return (struct match_status){.phase = PHASES[situation],
                                 .seat_count = VOLLEY_SEATS,
                                 .seats = {{true, true, 0, "Ana", {1}, {1}}, {situation == FULL}},
                                 .instance = INSTANCE,
                                 .resumed_tick = situation == RESUMED,
                                 .spectators_max = situation != FULL,
                                 .takes_newcomers = true};
}

START_TEST(each_case_has_its_answer) {
    const struct row *row = &ROWS[_i];
    const struct match_status match = match_in(row->situation);
    const struct hello hello = {.match = "friday",
                                .seat = row->token ? ANY : row->seat,
                                .ticket = {row->ticket},
                                .rejoin = row->rejoin,
                                .pack_count = 1,
                                .intent = row->intent,
                                .instance = row->instance};
    struct claims claims = {.seat = row->seat,
                            .expires_unix_s = NOW_S - row->expired,
                            .instance = row->token_instance,
                            .id = {row->token}};
    strcpy(claims.match, row->other_match ? "monday" : "friday");
    strcpy(claims.player, row->player ? row->player : "Ana");
    const struct admission_request request = {
        .hello = &hello,
        .needs_token = row->token != 0,
        .claims = row->token ? &claims : NULL,
        .token = row->history,
        .now_unix_s = NOW_S,
        .match = row->situation > NONE && row->situation <= RESUMED ? &match : NULL,
        .instance_began = row->instance_began,
        .is_set_up_name = row->is_set_up_name,
        .is_faulty_name = row->is_faulty_name,
        .is_creator = row->is_creator,
        .new_match_seats = VOLLEY_SEATS,
        .can_create = row->situation != BUSY,
        .why_not_create = REFUSAL_BUSY,
        .can_spectate = true};

    struct admission admission = admission_decide(&request);
    char answer[32];
    strcpy(answer, refusal_label(admission.refusal));
    if (admission.verdict == ADMIT_CREATE) strcpy(answer, "create");
    if (admission.verdict == ADMIT_SPECTATOR) strcpy(answer, "spectate");
    if (admission.verdict == ADMIT_SEAT)
        snprintf(answer, sizeof answer, "seat %d%s", admission.seatings[0].seat,
                 admission.seatings[0].same_player ? " again" : "");
    ck_assert_msg(strcmp(answer, row->expected) == 0, "%s: %s", row->story, answer);
}
END_TEST

START_TEST(a_sleeper_is_told_that_their_match_is_over) {
    set_up(1, NULL, (struct weather){40});
    sim_run(sim, 3 * SECOND_MS);
    a->suspended = b->suspended = true;
    sim_replace_match(sim);
    struct client *stranger = sim_add(sim, 1, a->weather);
    sim_run(sim, SECOND_MS);
    a->suspended = false;
    sim_run(sim, 3 * SECOND_MS);
    assert_ended(a, VOLLEY_FAILED, "the match is over");
    ck_assert_str_eq(a->status->refusal, "match_over");
    ck_assert_int_eq(stranger->status->phase, VOLLEY_WAITING);
    sim_destroy(sim);
}
END_TEST

static void tell_a(struct message message) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    volley_session_receive(a->session, sim->now_us, VOLLEY_RELIABLE, bytes,
                           message_write(bytes, &message));
}

static void redial_until_greeting(void) {
    const struct connection *old = a->connection;
    sim->server_down = a->connection->dead = true;
    RUN_UNTIL(a->connection != old);
    volley_session_connected(a->session, sim->now_us);
}

START_TEST(a_second_welcome_that_contradicts_the_first_is_a_clear_failure) {
    set_up(1, NULL, (struct weather){100});
    sim_run(sim, 3 * SECOND_MS);
    redial_until_greeting();
    tell_a((struct message){.type = MESSAGE_WELCOME,
                            .welcome = {.seat_count = (uint32_t)_i,
                                        .packs_kept = 1,
                                        .setup.seats = VOLLEY_SEATS,
                                        .protocol = PROTOCOL_VERSION - (uint32_t)_i}});
    sim_run(sim, SECOND_MS);
    assert_ended(a, VOLLEY_FAILED,
                 _i ? "the server must be upgraded" : "took this player for a spectator");
    assert_well_and_end();
}
END_TEST

START_TEST(a_client_that_is_refused_for_its_protocol_does_not_dial_again) {
    play((struct weather){20}, 2);
    redial_until_greeting();
    tell_a(
        (struct message){.type = MESSAGE_REFUSAL, .refusal = REFUSAL_PROTOCOL, .text = "upgrade"});
    assert_ended(a, VOLLEY_FAILED, "upgrade");
    ck_assert_str_eq(a->status->refusal, "protocol");
    sim_destroy(sim);
}
END_TEST

START_TEST(a_client_waits_for_a_match_that_is_not_there_yet_and_says_so) {
    sim = sim_create(NULL, NULL, 1);
    sim->options.empty_ms = 1;
    sim_run(sim, SECOND_MS);
    a = sim_add(sim, VOLLEY_SPECTATOR, (struct weather){20});
    sim_run(sim, 5 * SECOND_MS);
    ck_assert_int_eq(a->status->phase, VOLLEY_CONNECTING);
    ck_assert_str_eq(a->status->message, "there is no such match yet");

    sim->options.empty_ms = 10 * SECOND_MS;
    sim_replace_match(sim);
    sim_add(sim, 0, a->weather);
    sim_add(sim, 1, a->weather);
    sim_run(sim, 6 * SECOND_MS);
    ck_assert_str_eq(a->status->message, "");
    assert_well_and_end();
}
END_TEST

START_TEST(a_client_follows_a_redirect_and_then_tries_each_server_in_turn) {
    play((struct weather){20}, 2);
    match_offer_servers(a->connection->peer, "second:1 third:2");
    sim_run(sim, 100);
    sim->server_down = true;
    tell_a((struct message){.type = MESSAGE_REFUSAL, .refusal = REFUSAL_MOVED, .text = "owner:3"});
    for (const char **expected =
             (const char *[]){"owner:3", "second:1", "third:2", "", "second:1", NULL};
         *expected; expected++) {
        const struct connection *old = a->connection;
        RUN_UNTIL(a->connection != old);
        ck_assert_str_eq(a->status->server, *expected);
    }
    sim->server_down = false;
    sim_run(sim, 3 * SECOND_MS);
    assert_well_and_end();
}
END_TEST

static void collect(void *context, const uint8_t *bytes, size_t size) {
    static struct buffer parts;
    struct hello *hello = context;
    ck_assert_int_ne(hello_receive(&parts, bytes, size, hello, NULL), HELLO_MALFORMED);
}

static void fill_object(char *text, size_t size) {
    snprintf(text, size, "{\"a\":\"%0*d\"}", (int)size - 9, 0);
}

START_TEST(the_longest_hello_is_read) {
    struct hello sent = {.match = "friday"}, read;
    memset(sent.token, 't', VOLLEY_TOKEN_MAX);
    fill_object(sent.data, sizeof sent.data);
    fill_object(sent.request.settings, sizeof sent.request.settings);
    hello_send(sticks_rules(), &sent, collect, &read);
    ck_assert_uint_eq(strlen(read.request.settings), VOLLEY_SETTINGS_MAX);
    ck_assert_str_eq(read.data, sent.data);

    volley_error error;
    volley_rules newer = *sticks_rules();
    newer.version = 2;
    ck_assert(!hello_is_for(&read, &newer, &error));
    ASSERT_HAS(error.message, "the client must be upgraded");
    read.game_version = 3;
    ck_assert(!hello_is_for(&read, &newer, &error));
    ASSERT_HAS(error.message, "the server must be upgraded");
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, each_case_has_its_answer, 0, ROW_COUNT);
    tcase_add_test(tests, a_sleeper_is_told_that_their_match_is_over);
    tcase_add_loop_test(tests, a_second_welcome_that_contradicts_the_first_is_a_clear_failure, 0,
                        2);
    tcase_add_test(tests, a_client_that_is_refused_for_its_protocol_does_not_dial_again);
    tcase_add_test(tests, a_client_waits_for_a_match_that_is_not_there_yet_and_says_so);
    tcase_add_test(tests, a_client_follows_a_redirect_and_then_tries_each_server_in_turn);
    tcase_add_test(tests, the_longest_hello_is_read);
}
