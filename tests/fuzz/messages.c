// Messages in both directions, put into a match that is under way. The input is a list: a byte for
// the direction, the channel and a pause; a byte for the size; and the message.
#include "tests/net/simulator.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct pack *pack;
    if (!pack) pack = sim_pack("(defn main [] (forever (fire :speed 30) (wait 5)))", NULL);
    struct simulator *sim = sim_create(NULL, pack_retain(pack), 1);
    sim->options.min_players = 1;
    struct client *c = sim_add(sim, 0, (struct weather){4});
    c->fault_tick = 6;
    c->options.history_ticks = 8;
    sim_run(sim, 640);

    struct hello hello;
    hello_read(bytes, size, sim->rules, &hello, &(enum refusal){0}, NULL);
    for (size_t at = 0, count = 0; at + 2 <= size && bytes[at + 1] <= size - at - 2 && count++ < 24;
         at += 2U + bytes[at + 1]) {
        volley_channel channel = bytes[at] & 1;
        if (bytes[at] & 2) {
            volley_session_receive(c->session, sim->now_us, channel, bytes + at + 2, bytes[at + 1]);
        } else if (c->connection->peer) {
            match_receive(c->connection->peer, sim->now_us, channel, bytes + at + 2, bytes[at + 1]);
        }
        sim_run(sim, bytes[at] >> 3);
    }
    sim_run(sim, 60);
    sim_destroy(sim);
    return 0;
}
