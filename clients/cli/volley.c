// The `volley` program: every tool, for the built-in shooter.
#include "volley/main.h"
#include "volley/shooter.h"

int main(int argc, char **argv) {
    return volley_tool_main(volley_shooter_rules(), argc, argv);
}
