// A game of four seats, with wide inputs, commands, a save format and a pack of any files. Its
// state is a digest of all that it has been given.
//
// Settings: "steps" after which it is won; "own_save", which has it write its own format;
// and "save_fails".
// It builds as a module too, natively or in the sandbox, with -DSHOP_MODULE and -DSHOP_VERSION=N.
#ifndef TESTS_NET_SHOP_H
#define TESTS_NET_SHOP_H

#include "volley/rules.h"

// All of an input's first byte is presses. The bot changes its second, and leaves the rest alone.
const volley_rules *shop_rules(void);

struct shop {
    uint32_t steps, pack_digest;
    struct customer {
        uint32_t joins, commands, command_digest, input_digest;
    } customers[VOLLEY_SEATS_MAX];

    int32_t last_step; // From the settings.
    bool has_own_save, save_fails;
};

#endif
