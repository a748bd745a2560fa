// The files of the pack. A reload copies only those that changed, since a copy is state.
#include "sim/lua/game.h"

#include <stdlib.h>
#include <string.h>

static struct pack_file *files;
static size_t file_count;
static uint32_t next_id;

const struct pack_file *files_at(size_t index) {
    return index < file_count ? &files[index] : NULL;
}

static struct pack_file *find(const char *name) {
    for (size_t i = 0; i < file_count; i++)
        if (strcmp(files[i].name, name) == 0) return &files[i];
    return NULL;
}

const struct pack_file *files_find(const char *name) {
    return find(name);
}

const struct pack_file *files_check(lua_State *lua, int index) {
    const char *name = luaL_checkstring(lua, index);
    const struct pack_file *file = find(name);
    if (!file) luaL_error(lua, "the pack has no file '%s'", name);
    return file;
}

// The name follows the bytes in one block.
static struct pack_file copy_file(const volley_file *file) {
    uint8_t *bytes = malloc(file->size + strlen(file->name) + 1);
    memcpy(bytes, file->bytes, file->size);
    const char *name = strcpy((char *)bytes + file->size, file->name);
    return (struct pack_file){name, bytes, file->size, next_id++, true};
}

// The C library's `memcmp` takes a byte at a time here, which is too much fuel for a large pack.
static bool are_equal(const uint8_t *first, const uint8_t *second, size_t size) {
    size_t at = 0;
    for (uint64_t words[2]; at + sizeof *words <= size; at += sizeof *words) {
        memcpy(&words[0], first + at, sizeof *words);
        memcpy(&words[1], second + at, sizeof *words);
        if (words[0] != words[1]) return false;
    }
    return memcmp(first + at, second + at, size - at) == 0;
}

static struct pack_file take_file(const volley_file *file, bool must_copy) {
    struct pack_file *old = find(file->name);
    if (old && old->size == file->size && are_equal(old->bytes, file->bytes, file->size)) {
        const struct pack_file kept = *old;
        old->is_copy = false;
        return kept;
    }
    if (must_copy) return copy_file(file);
    return (struct pack_file){file->name, file->bytes, file->size, next_id++};
}

uint32_t files_replace(const volley_pack *pack, bool must_copy) {
    const uint32_t first_id = next_id;
    struct pack_file *taken = calloc(pack->file_count + 1, sizeof *taken);
    for (size_t i = 0; i < pack->file_count; i++) taken[i] = take_file(&pack->files[i], must_copy);
    for (size_t i = 0; i < file_count; i++)
        if (files[i].is_copy) free((void *)files[i].bytes);
    free(files);
    files = taken;
    file_count = pack->file_count;
    return first_id;
}
