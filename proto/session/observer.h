// A closer look at a session than games need, for hash logs and tools.
#ifndef PROTO_SESSION_OBSERVER_H
#define PROTO_SESSION_OBSERVER_H

#include "proto/timeline/timeline.h"
#include "proto/wire/build.h"
#include "volley/session.h"

struct session_observer {
    void *context;

    // A tick is confirmed. `timeline` has the rules, seed and packs, but its game is further on.
    // `epoch` counts the snapshots that the session has taken, from 1 for its join.
    void (*confirmed)(void *context, const struct timeline *timeline, uint32_t epoch,
                      const struct tick_inputs *inputs, const struct snapshot *snapshot);
};

void session_observe(volley_session *session, const struct session_observer *observer);

// For a client that has the files in place of its host: sets `has_files` and `downloaded`.
void session_keep_files(volley_session *session,
                        void (*keep)(void *context, const volley_file_id *file,
                                     const uint8_t *bytes),
                        void *context);

// Tries bytes for the file that is wanted, and returns whether they are right. Either way, the file
// stays wanted until `volley_session_provide_file`.
bool session_offer_file(volley_session *session, const uint8_t *bytes, size_t size);

// Puts a fault that does not end the session in its status's `message`.
void session_notify(volley_session *session, const char *text);

// The build that the session will name in its hellos, for a host to add what only it can know.
struct build *session_build(volley_session *session);

// Replaces the options' ticket, for a host that finds it taken before the server has admitted it.
void session_set_ticket(volley_session *session, const uint8_t ticket[VOLLEY_TICKET_SIZE]);

// For a transport that has several addresses, and goes on to the next when it is turned away. The
// session then fails for want of room only once it has had this many such refusals.
void session_set_address_count(volley_session *session, size_t count);

#endif
