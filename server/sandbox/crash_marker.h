// Notes which match was running if the process crashes, so that the next server knows whom to
// blame.
//
// A crash in a match's turn adds one byte to a file of that match. A kill from outside adds none.
#ifndef SERVER_SANDBOX_CRASH_MARKER_H
#define SERVER_SANDBOX_CRASH_MARKER_H

// Call both on the loop's thread. Whatever handled a crash before still does, after the note.
void crash_marker_install(void);
void crash_marker_uninstall(void);

// From now on a crash of this thread is noted at `path`, which must stay valid; or with NULL, not.
void crash_marker_blame(const char *path);

#endif
