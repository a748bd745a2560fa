// volley/sandbox.h. This file is Volley's, and the table that it calls is a module's.
#include "volley/sandbox.h"

static bool has_sandbox(const volley_rules *rules, const void *game, volley_error *error) {
    if (!rules->sandbox)
        return volley_fail(error, "the game '%s' is native, and was not made by `volley build`",
                           rules->name);
    return game || volley_fail(error, "there is no game yet");
}

uint32_t volley_sandbox_address(const volley_rules *rules, void *game) {
    return has_sandbox(rules, game, NULL) ? rules->sandbox->address(game) : 0;
}

bool volley_sandbox_call(const volley_rules *rules, void *game, const char *name,
                         const volley_value *arguments, size_t count, volley_value *result,
                         volley_error *error) {
    return has_sandbox(rules, game, error) &&
           rules->sandbox->call(game, name, arguments, count, result, error);
}

bool volley_sandbox_read(const volley_rules *rules, void *game, uint32_t address, void *bytes,
                         size_t size, volley_error *error) {
    return has_sandbox(rules, game, error) &&
           rules->sandbox->read(game, address, bytes, size, error);
}

bool volley_sandbox_write(const volley_rules *rules, void *game, uint32_t address,
                          const void *bytes, size_t size, volley_error *error) {
    return has_sandbox(rules, game, error) &&
           rules->sandbox->write(game, address, bytes, size, error);
}
