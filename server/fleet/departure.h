// How a match leaves this server for another: handed over, or lost to a higher fence.
#ifndef SERVER_FLEET_DEPARTURE_H
#define SERVER_FLEET_DEPARTURE_H

#include "server/fleet/holdings.h"

// Stops a match that is held, and has it handed over, if a peer has room and its players can
// follow.
void departure_begin(struct holding *holding);

// Whether `departure_begin` will get the match away, now or in a moment.
bool departure_is_likely(struct holding *holding);

// For a match that is no longer this server's: sends its clients on, and frees its room.
void departure_finish(struct holding *holding);

#endif
