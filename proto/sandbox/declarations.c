// Reads what a game has declared.
#include "proto/sandbox/declarations.h"

#include <stdlib.h>
#include <string.h>

struct reader {
    struct declarations *declarations;
    struct program *program;
    volley_rules *rules;
    size_t pack_count, file_count, settings_count, player_data_count;
};

static bool add_sample(const char **list, size_t *count, const char *text, volley_error *error) {
    if (*count == DECLARED_MAX)
        return volley_fail(error, "a game has at most %d samples of a kind", DECLARED_MAX);
    list[(*count)++] = text;
    return true;
}

static bool take_pack_part(struct reader *reader, const char *key, const char *value, size_t size,
                           volley_error *error) {
    struct declarations *declarations = reader->declarations;
    volley_file *next_file = &declarations->files[reader->file_count];
    volley_pack *next_pack = &declarations->packs[reader->pack_count];
    if (strcmp(key, "pack") == 0) {
        if (reader->pack_count == DECLARED_MAX)
            return volley_fail(error, "a game has at most %d built-in packs", DECLARED_MAX);
        *next_pack = (volley_pack){value, next_file};
        declarations->pack_list[reader->pack_count++] = next_pack;
        reader->rules->packs = declarations->pack_list;
    } else if (strcmp(key, "file") == 0 && reader->pack_count > 0) {
        *next_file = (volley_file){value};
        reader->file_count++;
        next_pack[-1].file_count++;
    } else if (strcmp(key, "bytes") == 0 && reader->file_count > 0) {
        next_file[-1].bytes = (const uint8_t *)value;
        next_file[-1].size = size;
    } else {
        return volley_fail(error, "the game declares '%s', which is unknown or out of place", key);
    }
    return true;
}

static bool take(struct reader *reader, const char *key, const char *value, size_t size,
                 volley_error *error) {
    struct declarations *declarations = reader->declarations;
    volley_rules *rules = reader->rules;
    if (strcmp(key, "name") == 0) {
        rules->name = value;
    } else if (strcmp(key, "build") == 0) {
        rules->build = value;
    } else if (strcmp(key, "compiler") == 0) {
        rules->compiler = value;
    } else if (strcmp(key, "press_mask") == 0) {
        rules->input_size = size;
        memcpy(rules->press_mask, value, size < VOLLEY_INPUT_MAX ? size : VOLLEY_INPUT_MAX);
    } else if (strcmp(key, "seats") == 0 && size == 1) {
        rules->seats = (uint8_t)value[0];
    } else if (strcmp(key, "omit") == 0) {
        int export = manifest_find_export(&reader->program->manifest, value);
        for (int entry = 0; entry < ENTRY_COUNT; entry++)
            if (reader->program->entries[entry] == export) reader->program->entries[entry] = -1;
    } else if (strcmp(key, "sample_settings") == 0) {
        rules->sample_settings = declarations->settings;
        return add_sample(declarations->settings, &reader->settings_count, value, error);
    } else if (strcmp(key, "sample_player_data") == 0) {
        rules->sample_player_data = declarations->player_data;
        return add_sample(declarations->player_data, &reader->player_data_count, value, error);
    } else {
        return take_pack_part(reader, key, value, size, error);
    }
    return true;
}

// Copies the next span, with a NUL after it. A span's count has at least the byte that this needs.
static const char *read_text(struct wire *wire, char *texts, size_t *size) {
    const uint8_t *bytes = NULL;
    char *text = texts + wire->at;
    *size = 0;
    wire_span(wire, &bytes, size, UINT32_MAX);
    if (*size > 0) memcpy(text, bytes, *size);
    return text;
}

bool declarations_read(struct declarations *declarations, struct program *program,
                       volley_rules *rules, volley_error *error) {
    const struct buffer *record = &declarations->record;
    struct reader reader = {declarations, program, rules};
    size_t files_max = DECLARED_MAX * VOLLEY_PACK_FILES_MAX;
    declarations->texts = calloc(record->size + 1, 1);
    declarations->files = calloc(files_max, sizeof *declarations->files);
    if (!declarations->texts || !declarations->files) return volley_fail(error, "out of memory");

    for (struct wire wire = wire_reader(record->bytes, record->size); wire_has_more(&wire);) {
        size_t size;
        const char *key = read_text(&wire, declarations->texts, &size);
        const char *value = read_text(&wire, declarations->texts, &size);
        if (reader.file_count == files_max)
            return volley_fail(error, "the game's built-in packs have too many files");
        if (!take(&reader, key, value, size, error)) return false;
    }
    buffer_free(&declarations->record);
    return true;
}

void declarations_free(struct declarations *declarations) {
    buffer_free(&declarations->record);
    free(declarations->texts);
    free(declarations->files);
    *declarations = (struct declarations){0};
}
