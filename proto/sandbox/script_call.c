// volley/script.h, on the exports of sim/lua/front_end.c.
#include "proto/sandbox/script_call.h"

#include "proto/sandbox/words.h"
#include "proto/wire/text.h"
#include "volley/sandbox.h"

#include <string.h>

// An answer starts with two 32-bit words: whether it is good, and the size of what follows.
enum { ANSWER_HEAD_BYTES = 8 };

static bool call_export(const volley_rules *rules, void *game, const char *name, size_t argument,
                        uint32_t *address, volley_error *error) {
    volley_value result = {0};
    const volley_value value = {(int64_t)argument};
    bool returned = volley_sandbox_call(rules, game, name, &value, 1, &result, error);
    *address = (uint32_t)result.integer;
    return returned;
}

// Each part is followed by a NUL in the game's memory.
static bool write_request(const volley_rules *rules, void *game,
                          const struct script_request *request, uint32_t *address,
                          volley_error *error) {
    size_t name_size = strlen(request->name) + 1;
    return call_export(rules, game, "volley_script_allocate", name_size + request->size + 1,
                       address, error) &&
           volley_sandbox_write(rules, game, *address, request->name, name_size, error) &&
           volley_sandbox_write(rules, game, *address + (uint32_t)name_size, request->bytes,
                                request->size, error);
}

bool script_ask(const volley_rules *rules, void *game, const struct script_request *request,
                struct script_answer *answer, volley_error *error) {
    if (strcmp(rules->name, VOLLEY_SCRIPT_GAME) != 0 || !rules->sandbox)
        return volley_fail(error, "the game '%s' has no scripts to call", rules->name);
    if (!game) return volley_fail(error, "there is no game yet");
    rules->result(game); // This undoes what an earlier call has written.

    uint32_t address;
    uint8_t head[ANSWER_HEAD_BYTES];
    if (!write_request(rules, game, request, &address, error) ||
        !call_export(rules, game, request->export_name, address, &address, error) ||
        !volley_sandbox_read(rules, game, address, head, sizeof head, error))
        return false;
    *answer = (struct script_answer){address + ANSWER_HEAD_BYTES, load_u32(head + 4)};
    if (load_u32(head)) return true;

    volley_error why = {""};
    size_t size = answer->size < sizeof why.message ? answer->size : sizeof why.message - 1;
    if (!volley_sandbox_read(rules, game, answer->address, why.message, size, error)) return false;
    text_mend(why.message);
    return volley_fail(error, "%s", why.message);
}

size_t volley_script_call(const volley_rules *rules, void *game, const char *function,
                          const char *arguments, char *json, size_t capacity, volley_error *error) {
    if (!arguments) arguments = "[]";
    const struct script_request request = {"volley_script_run", function, arguments,
                                           strlen(arguments)};
    struct script_answer answer = {0};
    if (!script_ask(rules, game, &request, &answer, error)) return 0;
    if (answer.size >= capacity) return answer.size;
    if (!volley_sandbox_read(rules, game, answer.address, json, answer.size, error)) return 0;
    json[answer.size] = '\0';
    return answer.size;
}
