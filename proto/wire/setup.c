// The layouts of a match's setup and of a join, and the check of the JSON in them.
#include "proto/wire/setup.h"

#include "proto/wire/text.h"
#include "proto/wire/tick_inputs.h"
#include "sim/rules/json_scan.h"

#include <string.h>

static bool scan_object(json_scanner *scanner) {
    if (json_scan_peek(scanner) != '{') return json_scan_expected(scanner, "'{'");
    if (!json_scan_skip(scanner)) return false;
    return json_scan_peek(scanner) == JSON_END || json_scan_expected(scanner, "nothing more");
}

// `json` is valid. Returns false if the copy does not fit.
static bool copy_without_space(const char *json, char *compact, size_t capacity) {
    size_t length = 0;
    bool in_string = false, escaped = false;
    for (; *json; json++) {
        if (!in_string && strchr(" \t\r\n", *json)) continue;
        if (length + 1 == capacity) return false;
        compact[length++] = *json;
        if (*json == '"' && !escaped) in_string = !in_string;
        escaped = *json == '\\' && !escaped;
    }
    compact[length] = '\0';
    return true;
}

bool json_object_compact(const char *text, const char *what, char *compact, size_t capacity,
                         volley_error *error) {
    compact[0] = '\0';
    if (!text || !text[0]) return true;
    json_scanner scanner;
    volley_error why;
    const volley_file file = {NULL, (const uint8_t *)text, strlen(text)};
    bool started = json_scan_start(&scanner, &file, &why);
    const char *after_mark = (const char *)scanner.at;
    if (!started || !scan_object(&scanner))
        return volley_fail(error, "%s must be a JSON object: %s", what, why.message);

    bool fits = copy_without_space(after_mark, compact, capacity);
    bool plain = fits && text_is_plain(compact);
    if (!plain || strcmp(compact, "{}") == 0) compact[0] = '\0';
    if (!fits)
        return volley_fail(error, "%s must be at most %u bytes of JSON", what,
                           (unsigned)capacity - 1);
    return plain || volley_fail(error, "%s must hold no control character", what);
}

void wire_json_object(struct wire *wire, char *compact, size_t capacity) {
    char checked[VOLLEY_SETTINGS_MAX + 1];
    wire_name(wire, compact, capacity);
    if (!wire->reading) return;
    bool valid = json_object_compact(compact, "", checked, sizeof checked, NULL);
    wire_require(wire, valid);
    strcpy(compact, checked);
}

void wire_setup(struct wire *wire, struct match_setup *setup) {
    wire_u64(wire, &setup->instance);
    wire_u64(wire, &setup->seed);
    wire_json_object(wire, setup->settings, sizeof setup->settings);
}

void wire_setup_seats(struct wire *wire, struct match_setup *setup) {
    wire_count(wire, &setup->seats, VOLLEY_SEATS_MAX);
    wire_count(wire, &setup->min_players, setup->seats);
    wire_u64(wire, &setup->continues);
    wire_require(wire, setup->seats > 0);
}

void wire_join(struct wire *wire, struct join *join) {
    wire_count(wire, &join->number, UINT32_MAX);
    wire_count(wire, &join->tick, TICK_MAX);
    wire_count(wire, &join->seat, VOLLEY_SEATS_MAX - 1);
    wire_name(wire, join->player, sizeof join->player);
    wire_json_object(wire, join->data, sizeof join->data);
    wire_require(wire, join->number > 0 && join->tick > 0);
}

void wire_resumes(struct wire *wire, struct resumes *resumes) {
    wire_count(wire, &resumes->count, RESUMES_KEPT);
    for (uint32_t i = 0; i < resumes->count; i++) wire_count(wire, &resumes->ticks[i], TICK_MAX);
}

void resumes_add(struct resumes *resumes, uint32_t tick) {
    if (resumes->count > 0 && tick <= resumes->ticks[resumes->count - 1]) return;
    if (resumes->count == RESUMES_KEPT)
        memmove(resumes->ticks, resumes->ticks + 1, --resumes->count * sizeof *resumes->ticks);
    resumes->ticks[resumes->count++] = tick;
}

uint32_t resumes_first_new(const struct resumes *now, const struct resumes *before) {
    for (uint32_t i = 0; i < now->count; i++) {
        bool known = false;
        for (uint32_t k = 0; k < before->count; k++) known |= before->ticks[k] == now->ticks[i];
        if (!known) return now->ticks[i];
    }
    return 0;
}
