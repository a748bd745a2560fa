// On macOS Volley loads no module, and cannot name the file that holds a game's code.
#include "host/modules/module.h"

struct build module_build(const volley_rules *rules) {
    return build_of(rules);
}
