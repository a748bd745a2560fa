// The server's matches: opening them, giving each its turn, saving their seats, and freeing them.
#ifndef SERVER_MATCHES_ROOMS_H
#define SERVER_MATCHES_ROOMS_H

#include "server/matches/room.h"
#include "server/matches/started_instances.h"
#include "server/matches/used_tokens.h"

struct rooms {
    struct room *first; // The newest.
    uint32_t count, opened;
    struct buffer timetable; // When each room is due, so that a pass need not look into the others.
    struct started_instances started;
    struct match_shared shared;
    uint64_t turn_began_us, tick_began_us; // Of the match that is having its turn.
};

// The match of that name that is not over; else the newest that is, and is still saying so; or
// NULL.
struct room *room_find(const struct server *server, const char *name);

// A new instance, the server's seed or a random one, and no settings.
struct match_setup room_default_setup(const struct server *server);

// What a room is made from.
struct room_plan {
    const char *name;
    const struct served_game *game;
    struct served_pack *pack;
    bool reserved;
    const char *file_name; // Of the files that it already has, or NULL.
};

// A new match of the plan's pack. Fails if the game refuses the settings. Whether the server has
// room for it is the caller's question: see capacity.h.
struct room *room_open(struct server *server, const struct room_plan *plan,
                       const struct match_setup *setup, volley_error *error);

// A match that goes on from a timeline, which this takes over.
struct room *room_adopt(struct server *server, const struct room_plan *plan,
                        struct timeline *timeline, volley_error *error);

// False while a fleet has yet to give the match its name, or is moving it.
bool room_may_run(const struct room *room);

// Passes on a token's use, which may be NULL, to whichever server of a fleet has the name next.
void room_share_token_use(struct room *room, const struct used_token *use);

// Remembers a token that has got into the room before its match has begun.
void room_note_waiting_token(struct room *room, const uint8_t *token_id);

// The match has begun, so the tokens that waited for it open no other.
void room_note_start(struct room *room);

// Has the disk's thread write the seats file, if that has changed.
void room_save_seats(struct room *room);

// Gives each match that is due its turn.
void rooms_update(struct server *server);

// Frees a room whose match is no longer this server's, without a result. If it goes on elsewhere,
// the replay here is not its history, and is deleted.
void room_discard(struct room *room, bool goes_on_elsewhere);

// Has the disk's thread delete what a match has in the data folder.
void room_remove_files(struct store *store, const char *file_name, bool with_replay);

// Frees every room. Unfinished matches stay in the data folder, for the next server.
void rooms_close(struct server *server);

#endif
