// Keeps a holding's keyframe fresh. Redis has only the latest, from which the next owner starts.
#ifndef SERVER_FLEET_KEYFRAMES_H
#define SERVER_FLEET_KEYFRAMES_H

#include "server/fleet/holdings.h"

// The snapshot's tick must be in the holding's journal. Another thread compresses it.
void keyframe_make_later(struct holding *holding, const struct snapshot *snapshot);

// Of the tick that the match is at. Without one, the next owner only has further to run.
void keyframe_make_now(struct holding *holding);

#endif
