// The `volley` program: every tool, for the built-in shooter.
#include "volley/main.h"

int main(int argc, char **argv) {
    static const volley_rules rules = {.abi = VOLLEY_RULES_ABI, .name = "shooter"};
    return volley_tool_main(&rules, argc, argv);
}
