// Checks a game's table of rules.
#include "proto/wire/rules.h"

#include "proto/wire/text.h"

#include <string.h>

bool rules_check(const volley_rules *rules, volley_error *error) {
    if (!rules || rules->abi == 0)
        return volley_fail(error, "the rules' `abi` must be VOLLEY_RULES_ABI");
    if (rules->abi != VOLLEY_RULES_ABI)
        return volley_fail(error,
                           "the game was built for %s Volley, with rules ABI %u: rebuild it with "
                           "the headers of Volley %s, which has ABI %d",
                           rules->abi < VOLLEY_RULES_ABI ? "an older" : "a newer", rules->abi,
                           VOLLEY_VERSION, VOLLEY_RULES_ABI);
    if (!rules->name || strlen(rules->name) > RULES_NAME_MAX || !text_is_plain(rules->name))
        return volley_fail(error, "the rules need a `name` of at most %d bytes", RULES_NAME_MAX);
    if (rules->build && strlen(rules->build) > RULES_BUILD_MAX)
        return volley_fail(error, "the rules' `build` must be at most %d bytes", RULES_BUILD_MAX);
    if (rules->compiler && strlen(rules->compiler) > RULES_BUILD_MAX)
        return volley_fail(error, "the rules' `compiler` must be at most %d bytes",
                           RULES_BUILD_MAX);
    if (rules->input_size < 1 || rules->input_size > VOLLEY_INPUT_MAX)
        return volley_fail(error, "the rules' `input_size` must be from 1 to %d", VOLLEY_INPUT_MAX);
    if (!rules->create || !rules->destroy || !rules->step || !rules->save || !rules->restore ||
        !rules->describe)
        return volley_fail(error,
                           "the rules need create, destroy, step, save, restore and describe");
    if (rules->seats > VOLLEY_SEATS_MAX)
        return volley_fail(error, "the rules' `seats` must be at most %d", VOLLEY_SEATS_MAX);
    if (!rules->write_save != !rules->read_save)
        return volley_fail(error, "the rules need both `write_save` and `read_save`, or neither");
    if (!rules->load != !rules->unload)
        return volley_fail(error, "the rules need both `load` and `unload`, or neither");
    return true;
}
