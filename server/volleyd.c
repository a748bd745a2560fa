// The `volleyd` program: the match server, for the built-in shooter.
#include "volley/main.h"
#include "volley/shooter.h"

int main(int argc, char **argv) {
    return volley_server_main(volley_shooter_rules(), argc, argv);
}
