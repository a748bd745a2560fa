// A session's connection: dialling, being refused, dialling again, and hanging up.
#include "proto/session/internal.h"

#include <stdio.h>
#include <string.h>

enum {
    REDIAL_US = 200000,
    POLL_US = 500000, // Between tries for a match that does not exist yet.
    DIAL_US = 2000000,
    FLEET_DIAL_US = 1000000, // When there is another server to try.
    GREETING_US = 4000000,
    SILENCE_US = 1000000, // Or four round trips, if that is longer.
};

void session_enter(volley_session *session, enum connection_state state) {
    session->connection = state;
    session->state_us = session->received_us = session->now_us;
}

static void stop_transfers(volley_session *session) {
    receiver_stop(&session->receiver);
    sender_stop(&session->sender);
    download_interrupt(&session->download);
    stream_receiver_free(&session->stream_in);
    stream_sender_free(&session->stream_out);
    session->stream_out.congestion = CONGESTION_FOR_UPLOADS;
}

static void lose_connection(volley_session *session, uint64_t redial_wait_us) {
    session_enter(session, CONNECTION_IDLE);
    stop_transfers(session);
    session->redial_wait_us = redial_wait_us;
    session->epoch = 0;
    if (session->has_state) session->status.phase = VOLLEY_RECONNECTING;
}

// ---- Ending ----

void session_close(volley_session *session, volley_phase phase) {
    if (session->connection == CONNECTION_CLOSED) return;
    session_send_goodbye(session, phase);
    stop_transfers(session);
    session->connection = CONNECTION_CLOSED;
    session->status.phase = phase;
    if (session->status.pending_commands > 0)
        session->status.command_error = "commands may not have run, since the session has ended";
    if (phase != VOLLEY_OVER) session->status.result = session->status.confirmed_result;
    volley_error why;
    if (phase == VOLLEY_OVER &&
        !timeline_check_result(&session->timeline, &(volley_result){0}, &why))
        snprintf(session->message, sizeof session->message, "%s", why.message);
    event_queue_finish(&session->events);
    if (!session->is_offline) session->transport.hang_up(session->transport.context);
}

void session_fail(volley_session *session, const char *message) {
    if (session->connection == CONNECTION_CLOSED) return;
    if (message != session->message)
        snprintf(session->message, sizeof session->message, "%s", message);
    session_close(session, VOLLEY_FAILED);
}

// ---- Dialling ----

// After each dial that fails comes the next of the other servers, and after them the first address.
static void choose_next_server(volley_session *session) {
    const char *address = session->other_servers;
    for (uint32_t i = 0; i < session->failed_dials && *address; i++) {
        address += strcspn(address, " ");
        address += strspn(address, " ");
    }
    session->failed_dials = *address ? session->failed_dials + 1 : 0;
    snprintf(session->server, sizeof session->server, "%.*s", (int)strcspn(address, " "), address);
}

static uint64_t patience_us(const volley_session *session) {
    uint64_t round_trips_us = 4 * (uint64_t)session->clock.round_trip_us;
    uint64_t silence_us = round_trips_us > SILENCE_US ? round_trips_us : SILENCE_US;
    switch (session->connection) {
    case CONNECTION_IDLE: return session->redial_wait_us;
    case CONNECTION_DIALING:
        return session->other_servers[0] ? FLEET_DIAL_US + round_trips_us / 2 : DIAL_US;
    case CONNECTION_GREETING: return GREETING_US;
    default: return session->clock.measured ? silence_us : GREETING_US;
    }
}

void session_keep_connected(volley_session *session) {
    if (session->now_us - session->received_us < patience_us(session)) return;

    // Time counts from the first dial, so a process that was suspended gets its full chance.
    if (session->connection == CONNECTION_OPEN || session->alive_us == 0)
        session->alive_us = session->now_us;
    uint64_t give_up_us = (uint64_t)session->options.give_up_ms * 1000;
    if (give_up_us > 0 && session->now_us - session->alive_us >= give_up_us) {
        bool was_refused = session->connection == CONNECTION_IDLE && session->status.refusal[0];
        session_fail(session, was_refused ? session->message : "the server does not answer");
        return;
    }
    if (session->connection == CONNECTION_DIALING || session->connection == CONNECTION_GREETING)
        choose_next_server(session);
    lose_connection(session, 0);
    session_enter(session, CONNECTION_DIALING);
    session->transport.dial(session->transport.context);
}

void volley_session_connected(volley_session *session, uint64_t now_us) {
    if (session->connection != CONNECTION_DIALING) return;
    session->now_us = now_us;
    session_enter(session, CONNECTION_GREETING);
    session_send_hello(session);
}

void volley_session_disconnected(volley_session *session, uint64_t now_us) {
    if (session->connection == CONNECTION_IDLE || session->connection > CONNECTION_OPEN) return;
    session->now_us = now_us;
    if (session->connection == CONNECTION_OPEN) {
        session->alive_us = now_us;
    } else {
        choose_next_server(session);
    }
    lose_connection(session, REDIAL_US);
}

// ---- Refusals ----

void session_set_address_count(volley_session *session, size_t count) {
    session->address_count = count;
}

// These refusals are about one server, and not about the client or its match.
static bool may_try_another_server(volley_session *session, enum refusal refusal) {
    if (refusal != REFUSAL_BUSY && refusal != REFUSAL_DRAINING) return false;
    if (++session->refusals_for_room >= session->address_count) return false;
    session->server[0] = '\0';
    return true;
}

bool session_take_refusal(volley_session *session, const struct message *message,
                          volley_error *error) {
    enum refusal refusal = message->refusal;
    session->status.refusal = refusal < REFUSAL_COUNT ? refusal_label(refusal) : "unknown";
    if (refusal_is_final(refusal) && !may_try_another_server(session, refusal))
        return volley_fail(error, "%s", message->text);

    bool moved = refusal == REFUSAL_MOVED;
    if (moved)
        snprintf(session->server, sizeof session->server, "%.*s", ADDRESS_BYTES - 1, message->text);
    snprintf(session->message, sizeof session->message, "%s",
             moved ? refusal_text(refusal) : message->text);

    // A server that sends its own player on is followed at once. Any other answer might come again.
    uint64_t wait_us = refusal == REFUSAL_NO_MATCH_YET ? POLL_US : REDIAL_US;
    if (session->connection == CONNECTION_OPEN) {
        session->alive_us = session->now_us;
        if (moved) wait_us = 0;
    }
    lose_connection(session, wait_us);
    return true;
}
