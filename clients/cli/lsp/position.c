// Converts between bytes of UTF-8 and the protocol's positions.
#include "clients/cli/lsp/position.h"

#include "proto/wire/json.h"

static bool continues_character(char byte) {
    return ((uint8_t)byte & 0xC0) == 0x80;
}

// A character's units are counted at its first byte.
static uint32_t units_of(char byte) {
    if (continues_character(byte)) return 0;
    return (uint8_t)byte >= 0xF0 ? 2 : 1;
}

size_t utf16_length(const char *text, size_t size) {
    size_t units = 0;
    for (size_t i = 0; i < size; i++) units += units_of(text[i]);
    return units;
}

static void step(struct locator *locator) {
    char byte = locator->text[locator->offset++];
    bool before_feed = locator->offset < locator->size && locator->text[locator->offset] == '\n';
    if (byte == '\n' || (byte == '\r' && !before_feed)) {
        locator->line++;
        locator->character = 0;
    } else {
        locator->character += units_of(byte);
    }
}

bool position_to_offset(const char *text, size_t size, const cJSON *position, size_t *offset) {
    uint32_t line, character;
    if (!json_get_whole(position, "line", &line)) return false;
    if (!json_get_whole(position, "character", &character)) return false;

    struct locator at = {text, size};
    while (at.offset < size && at.line < line) step(&at);
    for (; at.offset < size && text[at.offset] != '\n' && text[at.offset] != '\r'; step(&at))
        if (at.character >= character && !continues_character(text[at.offset])) break;
    *offset = at.offset;
    return true;
}

span position_of_error(const char *text, size_t size, const bs_error *error) {
    span place = span_start(text, size);
    while (place.offset < size && place.line < error->line) span_advance(&place, text, size);
    while (place.offset < size &&
           (place.col < error->col || continues_character(text[place.offset])))
        span_advance(&place, text, size);

    size_t end = place.offset;
    for (uint32_t i = 0; i < error->length && end < size; i++) {
        if (text[end] == '\n' || text[end] == '\r') break;
        end++;
        while (end < size && continues_character(text[end])) end++;
    }
    place.size = (uint32_t)(end - place.offset);
    return place;
}

static void add_position(cJSON *range, const char *key, struct locator *locator, size_t offset) {
    if (offset < locator->offset) *locator = (struct locator){locator->text, locator->size};
    while (locator->offset < offset && locator->offset < locator->size) step(locator);
    cJSON *position = cJSON_AddObjectToObject(range, key);
    cJSON_AddNumberToObject(position, "line", locator->line);
    cJSON_AddNumberToObject(position, "character", locator->character);
}

void position_add_range(cJSON *object, const char *key, struct locator *locator, span bytes) {
    cJSON *range = cJSON_AddObjectToObject(object, key);
    add_position(range, "start", locator, bytes.offset);
    // The locator stays at the start, since the next range may lie inside this one.
    struct locator end = *locator;
    add_position(range, "end", &end, (size_t)bytes.offset + bytes.size);
}
