// A pack as one run of bytes, shared by reference count between matches, replays and threads.
#include "proto/timeline/pack.h"

#include "proto/timeline/hash_chain.h"
#include "proto/wire/wire.h"
#include "sim/rules/float_mode.h"

#include <stdlib.h>
#include <string.h>

enum { PACK_FORMAT = 1 };

// `names` has the pack's name, then each file's.
static void wire_pack(struct wire *wire, char (*names)[VOLLEY_PACK_NAME_MAX + 1],
                      volley_file *files, uint32_t *count) {
    uint32_t format = PACK_FORMAT;
    size_t total = 0;
    wire_count(wire, &format, PACK_FORMAT);
    wire_name(wire, names[0], sizeof names[0]);
    wire_count(wire, count, VOLLEY_PACK_FILES_MAX);
    for (uint32_t i = 0; i < *count; i++) {
        files[i].name = names[1 + i];
        wire_name(wire, names[1 + i], sizeof names[0]);
        wire_span(wire, &files[i].bytes, &files[i].size, VOLLEY_PACK_BYTES_MAX);
        total += files[i].size;
    }
    wire_require(wire, format == PACK_FORMAT && total <= VOLLEY_PACK_BYTES_MAX);
}

struct listing {
    char names[1 + VOLLEY_PACK_FILES_MAX][VOLLEY_PACK_NAME_MAX + 1];
    volley_file files[VOLLEY_PACK_FILES_MAX];
    uint32_t count;
};

static void *duplicate(const void *bytes, size_t size) {
    void *copy = malloc(size + 1);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

struct pack *pack_from_bytes(const uint8_t *bytes, size_t size, volley_error *error) {
    struct pack *pack = calloc(1, sizeof *pack);
    if (pack) pack->references = 1;
    if (!pack || !buffer_assign(&pack->bytes, bytes, size)) {
        volley_fail(error, "out of memory");
        pack_release(pack);
        return NULL;
    }
    struct listing found = {0};
    struct wire wire = wire_reader(pack->bytes.bytes, size);
    wire_pack(&wire, found.names, found.files, &found.count);
    pack->names = duplicate(found.names, (1 + found.count) * sizeof *found.names);
    volley_file *files = duplicate(found.files, found.count * sizeof *files);
    pack->files.files = files;
    if (!wire_done(&wire) || !pack->names || !files) {
        volley_fail(error, wire_done(&wire) ? "out of memory" : "the pack is damaged");
        pack_release(pack);
        return NULL;
    }
    for (uint32_t i = 0; i < found.count; i++) files[i].name = pack->names[1 + i];
    pack->files = (volley_pack){pack->names[0], files, found.count};
    pack->hash = hash_bytes(bytes, size);
    return pack;
}

struct pack *pack_from_files(const volley_pack *files, volley_error *error) {
    struct listing given = {.count = (uint32_t)files->file_count};
    bool fits = files->file_count <= VOLLEY_PACK_FILES_MAX;
    for (size_t i = 0; fits && i <= files->file_count; i++) {
        const char *name = i == 0 ? files->name : files->files[i - 1].name;
        fits = name && strlen(name) <= VOLLEY_PACK_NAME_MAX;
        if (fits) strcpy(given.names[i], name);
        if (i > 0) given.files[i - 1] = files->files[i - 1];
    }
    struct buffer bytes = {0};
    struct wire wire = wire_appender(&bytes);
    if (wire_require(&wire, fits)) wire_pack(&wire, given.names, given.files, &given.count);

    struct pack *pack = wire_done(&wire) ? pack_from_bytes(bytes.bytes, bytes.size, error) : NULL;
    if (!wire_done(&wire))
        volley_fail(error,
                    "a pack holds at most %d files and %d bytes, with plain names of %d bytes",
                    VOLLEY_PACK_FILES_MAX, VOLLEY_PACK_BYTES_MAX, VOLLEY_PACK_NAME_MAX);
    buffer_free(&bytes);
    return pack;
}

bool pack_load(struct pack *pack, const volley_rules *rules, volley_error *error) {
    if (pack->rules) return true;
    float_mode mode;
    float_mode_enter(&mode);
    pack_mark_game_call(pack);
    pack->content = rules->load ? rules->load(&pack->files, error) : NULL;
    pack_mark_game_call(pack);
    float_mode_leave(&mode);
    if (pack->content || !rules->load) {
        pack->rules = rules;
        return true;
    }
    if (!error || pack->files.file_count > 0) return false;
    const volley_error why = *error;
    return volley_fail(error, "%s\nThe pack has no files. Name the folder of one.", why.message);
}

struct pack *pack_retain(struct pack *pack) {
    pack->references++;
    return pack;
}

void pack_release(struct pack *pack) {
    if (!pack || --pack->references > 0) return;
    if (pack->content) pack->rules->unload(pack->content);
    buffer_free(&pack->bytes);
    free((void *)pack->files.files);
    free(pack->names);
    free(pack);
}
