// Reads a game's table of rules, whichever ABI it was built with.
#include "proto/wire/rules.h"

#include "proto/wire/text.h"

#include <assert.h>
#include <string.h>

// The size of each struct that a game fills in, by ABI. To append to one, raise VOLLEY_RULES_ABI,
// and write the older rows with `offsetof` the first new field.
static const struct layout {
    size_t rules, event;
} LAYOUTS[VOLLEY_RULES_ABI + 1] = {
    [1] = {offsetof(volley_rules, configure), sizeof(volley_event)},
    [2] = {sizeof(volley_rules), sizeof(volley_event)},
};

static const struct layout *layout_of(const volley_rules *rules) {
    assert(rules->abi >= 1 && rules->abi <= VOLLEY_RULES_ABI);
    return &LAYOUTS[rules->abi];
}

volley_rules rules_complete(const volley_rules *rules) {
    volley_rules complete = {0};
    memcpy(&complete, rules, layout_of(rules)->rules);
    return complete;
}

volley_event rules_complete_event(const volley_rules *rules, const volley_event *event) {
    volley_event complete = {0};
    memcpy(&complete, event, layout_of(rules)->event);
    return complete;
}

bool rules_check(const volley_rules *rules, volley_error *error) {
    if (!rules || rules->abi == 0)
        return volley_fail(error, "the rules' `abi` must be VOLLEY_RULES_ABI");
    if (rules->abi > VOLLEY_RULES_ABI)
        return volley_fail(
            error,
            "the game was built for rules ABI %u, and this Volley knows up to %d: upgrade Volley",
            rules->abi, VOLLEY_RULES_ABI);
    if (!rules->name || strlen(rules->name) > RULES_NAME_MAX || !text_is_plain(rules->name))
        return volley_fail(error, "the rules need a `name` of at most %d bytes", RULES_NAME_MAX);
    if (rules->input_size < 1 || rules->input_size > VOLLEY_INPUT_MAX)
        return volley_fail(error, "the rules' `input_size` must be from 1 to %d", VOLLEY_INPUT_MAX);
    if (!rules->create || !rules->destroy || !rules->step || !rules->save || !rules->restore ||
        !rules->describe)
        return volley_fail(error,
                           "the rules need create, destroy, step, save, restore and describe");
    if (!rules->load != !rules->unload)
        return volley_fail(error, "the rules need both `load` and `unload`, or neither");
    return true;
}
