// A session over ENet: what a native game uses to play on a Volley server.
//
//     volley_session_options options = VOLLEY_SESSION_DEFAULTS;
//     options.match = "friday";
//     options.input = read_buttons;
//     volley_client *client = volley_client_open(&rules, "localhost:7777", &options, &error);
//     while (playing) {
//         volley_client_update(client);
//         void *game = volley_session_game(volley_client_session(client));
//         if (game) draw(game);
//     }
//     volley_client_close(client);
//
// A client connects, and connects again after an outage, by itself. Use it from one thread at a
// time. It leaves the ENet hosts of your own, and their clock, alone.
#ifndef VOLLEY_CLIENT_H
#define VOLLEY_CLIENT_H

#include "volley/replay.h"
#include "volley/session.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct volley_client volley_client;

// `address` is "HOST:PORT"; or up to 16 servers of one fleet, with commas between them, of which
// the client takes the first to answer. Returns NULL, and says why, if that or an option is wrong.
// No server need be up yet. With a token, all that follows the first exchange is encrypted.
//
// If every HOST is a name, this call waits for a name server until it has found one. Each dial
// looks the names up again in the background, and tries all their addresses.
VOLLEY_API volley_client *volley_client_open(const volley_rules *rules, const char *address,
                                             const volley_session_options *options,
                                             volley_error *error);

// A match with no server, for the same loop: see `volley_session_create_offline`. The options'
// `pack` may also be a folder. Without `has_seed`, the seed is random.
VOLLEY_API volley_client *volley_client_open_offline(const volley_rules *rules,
                                                     const volley_session_options *options,
                                                     volley_error *error);

// Gives up the seat, waits up to a second for the server to hear of it, and frees the client.
VOLLEY_API void volley_client_close(volley_client *client);

// Receives, runs the ticks that are due, and sends, and never waits. Call it once a frame.
VOLLEY_API void volley_client_update(volley_client *client);

// For a loop with no frames: sleeps until the next update has work, or `timeout_ms` at most.
VOLLEY_API void volley_client_wait(volley_client *client, uint32_t timeout_ms);

// For the status, the game, and pausing. The session lives as long as the client.
VOLLEY_API volley_session *volley_client_session(const volley_client *client);

// How far the time is from the newest tick towards the next, from 0 to 1.
VOLLEY_API float volley_client_fraction(const volley_client *client);

// VOLLEY_TICKET_SIZE secret bytes. Keep them, and put them in the options after a restart.
VOLLEY_API const uint8_t *volley_client_ticket(const volley_client *client);

// All that has crossed the network, with IP and UDP headers.
VOLLEY_API void volley_client_traffic(const volley_client *client, uint64_t *bytes_up,
                                      uint64_t *bytes_down);

// How many datagrams were dropped unread: junk, from strangers, or left from an old connection.
VOLLEY_API uint64_t volley_client_stray_datagrams(const volley_client *client);

// Writes a line for each tick that is confirmed from now on, for `volley desync`. While the disk is
// full, the lines wait in memory, up to 8 MiB.
VOLLEY_API bool volley_client_log_hashes(volley_client *client, const char *path,
                                         volley_error *error);

// `volley_replay_open`, from a file. Errors begin with the path, which like every path is UTF-8. A
// replay in a server's data folder finds the files of a large pack there.
VOLLEY_API volley_replay *volley_replay_open_file(const volley_rules *rules, const char *path,
                                                  volley_error *error);

#ifdef __cplusplus
}
#endif

#endif
