// Notes the events that the simulator's server runs and its clients are told, for
// `sim_audit_events`.
#ifndef TESTS_NET_EVENT_AUDIT_H
#define TESTS_NET_EVENT_AUDIT_H

#include "tests/net/simulator.h"

void audit_note_client_event(struct client *client, const volley_event *event, uint32_t tick,
                             volley_certainty certainty);

// Adds the journal's events after that tick to those that the server has ever run.
void audit_note_server_events(struct simulator *sim, uint32_t after_tick);

#endif
