#include "rules.h"

#include <volley/main.h>

int main(int argc, char **argv) {
    return volley_server_main(&starcatch_rules, argc, argv);
}
