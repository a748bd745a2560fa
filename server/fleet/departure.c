// How a match leaves this server for another.
#include "server/fleet/departure.h"

#include "host/system/clock.h"
#include "server/fleet/keyframes.h"
#include "server/log.h"
#include "server/server.h"
#include "server/transport/connection.h"

#include <string.h>

// Of one pass, for stopping matches. The rest wait their turn, and play on until then.
enum { PASS_SHARE_US = 8000 };

static struct peer *find_heir(struct holding *holding) {
    struct fleet *fleet = &holding->server->fleet;
    if (!lease_is_held(&fleet->lease, holding->server->now_us)) return NULL;

    // A match brings its pack with it only once it has begun.
    const struct room *room = holding->room;
    char with_pack[PACK_KEY_BYTES];
    pack_key(with_pack, room->game->rules, room->identity.pack);
    const bool has_begun = match_status(room->match)->tick > 0;
    return roster_find_room(&fleet->roster, has_begun ? holding->game : with_pack);
}

bool departure_is_likely(struct holding *holding) {
    const struct fleet *fleet = &holding->server->fleet;
    if (holding->ownership.state != OWNERSHIP_HELD) return true;
    return fleet_is_about_to_look(fleet) || find_heir(holding);
}

void departure_begin(struct holding *holding) {
    struct server *server = holding->server;
    if (fleet_is_about_to_look(&server->fleet)) return;
    struct peer *heir = find_heir(holding);
    holding->is_surplus &= heir != NULL;
    if (!heir || clock_now_us() - server->fleet.update_began_us > PASS_SHARE_US) return;

    heir->room--;
    strcpy(holding->heir, heir->id);
    holding->successor = heir->endpoints;
    holding->is_surplus = false;
    journal_flush(&holding->room->journal);
    if (match_status(holding->room->match)->tick > 0) keyframe_make_now(holding);
    ownership_hand_over(&holding->ownership);
}

// Without an address, the client looks for the match by itself.
static void send_on(void *context, void *given) {
    const struct endpoints *successor = context;
    struct connection *connection = given;
    const char *address = connection->methods->dials_urls ? successor->url : successor->address;
    if (address[0]) match_send_on(connection->peer, address);
}

static cJSON *describe_departure(struct holding *holding) {
    struct fleet *fleet = &holding->server->fleet;
    if (holding->ownership.state == OWNERSHIP_HANDED_OVER) {
        fleet->handed_over++;
        return log_begin("handed_over");
    }
    fleet->fenced++;
    return log_begin("fenced");
}

void departure_finish(struct holding *holding) {
    struct room *room = holding->room;
    const uint32_t tick = match_status(room->match)->tick;

    // A new match that has lost the race for its name never was, as far as anyone can tell.
    if (holding->ownership.write.intent != OWNERSHIP_FOUNDING || tick > 0) {
        cJSON *line = describe_departure(holding);
        cJSON_AddStringToObject(line, "match", holding->key.name);
        json_add_hash(line, "instance", holding->key.instance);
        cJSON_AddNumberToObject(line, "tick", tick);
        json_add_text(line, "to", holding->successor.address);
        log_end(line);
    }
    holding->server->fleet.sent_on_us = holding->server->now_us;
    match_each_connection(room->match, send_on, &holding->successor);
    room_discard(room, holding->is_superseded || holding->ownership.state == OWNERSHIP_HANDED_OVER);
}
