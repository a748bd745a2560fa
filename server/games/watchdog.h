// Starts the server again, in the same process, when a game's code crashes, exits or hangs.
//
// A native game can have damaged any memory, so nothing in the process is trusted afterwards. The
// program is executed anew, with a note of which match was to blame. The new server ends that
// match, and resumes the others from the data folder. A crash outside a game's code ends the
// process as it would have without a watchdog. There is one watchdog in a process.
#ifndef SERVER_GAMES_WATCHDOG_H
#define SERVER_GAMES_WATCHDOG_H

#include "volley/session.h"

#include <limits.h>

// The watchdog checks this often, and a call into a game hangs if it sees it this many times.
enum { WATCHDOG_CHECK_MS = 100, WATCHDOG_HANG_CHECKS = 15 };

struct match_key {
    char name[VOLLEY_NAME_MAX + 1];
    uint64_t instance;
};

// What a server leaves for the next in its process.
struct restart_note {
    struct match_key blamed;
    char cause[64]; // It goes on from "its game": "crashed (Segmentation fault)".

    // The server keeps these up to date.
    int port, http_port, admin_port;
    uint64_t drain_ends_us; // 0 unless the server is draining.
    char temporary_folder[PATH_MAX];
};

// For `pack.game_calls`, in each pack that the loop's thread plays.
extern _Atomic uint32_t watchdog_game_calls;

// Call it on the loop's thread, before any game is loaded. It returns the note that the server is
// to keep. If `blamed.instance` is not 0 there, the process has been started again.
struct restart_note *watchdog_install(void);

// Call it once the signals that stop the server are handled. `save` is called on another thread
// before a restart, while the loop's stands still. It may crash or hang, and the restart goes ahead
// all the same.
bool watchdog_start(void (*save)(void *context, const struct match_key *blamed), void *context);
void watchdog_stop(void);

// Names the match that the calls into games are for, from now on. The key must stay until another
// is named, which may be NULL.
void watchdog_attribute(const struct match_key *key);

#endif
