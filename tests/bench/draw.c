// Usage: bench-draw SCRIPT
// Prints live bullets, and microseconds of CPU to build one frame's draw list.
#include "bs.h"
#include "clients/view/view.h"
#include "tests/bench/measure.h"
#include "tests/net/simulator.h"

enum { WARM_TICKS = 400, FRAMES = 300 };

int main(int argc, char **argv) {
    static struct view view;
    if (argc < 2) give_up("expected a script");
    struct pack *pack = sim_pack(read_text(argv[1]), "\"field\": {\"margin\": 32}");
    struct timeline timeline;
    if (!timeline_open(&timeline, volley_shooter_rules(), pack, 1, NULL)) give_up("no game");
    while (timeline.tick < WARM_TICKS)
        timeline_step(&timeline, &(struct tick_inputs){0}, NULL, NULL);

    double start_us = thread_cpu_us();
    for (int i = 0; i < FRAMES; i++) view_draw(&view, &(struct scene){timeline.game, 0.5F, 0.016F});
    double each_us = (thread_cpu_us() - start_us) / FRAMES;
    printf("%zu %.2f\n", bs_bullets(volley_shooter_look(timeline.game)->vm).count, each_us);
    return 0;
}
