// A twin-stick game with analog input, settings and players' data: all that our shooter is not.
#ifndef TESTS_NET_STICKS_H
#define TESTS_NET_STICKS_H

#include "volley/rules.h"

// An input is four 16-bit axes: the left stick's x and y, then the right's, which fires when
// pushed.
//
// Settings: "steps" after which it is won; "heat", the most that a ship's heat may be declared as;
// "outcome", the number that its result gives then. A player's data: "speed".
const volley_rules *sticks_rules(void);

// Each seat's shots have the ids 1, 2, 3 and so on.
enum { STICKS_FIRED = 1 };

struct sticks {
    uint32_t steps;
    struct stick_ship {
        int32_t x, y, speed;
        uint32_t shots, joins, heat;
    } ships[VOLLEY_SEATS];

    int32_t last_step, heat_max, outcome; // From the settings.
};

#endif
