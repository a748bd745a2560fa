// With --watch, brings changes of the packs' folders to the server and to its matches.
#ifndef SERVER_GAMES_WATCH_H
#define SERVER_GAMES_WATCH_H

struct server;

enum { WATCH_INTERVAL_US = 250000 };

// Reads each folder once. Call it at that interval.
void watch_look(struct server *server);

#endif
