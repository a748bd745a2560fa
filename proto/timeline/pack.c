// A pack, shared by reference count between matches, replays and threads.
#include "proto/timeline/pack.h"

#include "proto/timeline/hash_chain.h"
#include "proto/wire/text.h"
#include "proto/wire/wire.h"
#include "sim/rules/float_mode.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { WHOLE_FORMAT = 1, MANIFEST_FORMAT = 2 };

// ---- Layouts ----

static bool make_room(struct pack *pack, size_t file_count) {
    pack->entries = calloc(file_count + 1, sizeof *pack->entries);
    pack->files = (volley_pack){pack->name, calloc(file_count + 1, sizeof(volley_file))};
    if (pack->entries && pack->files.files) pack->files.file_count = file_count;
    return pack->entries && pack->files.files;
}

static void wire_head(struct wire *wire, uint32_t format, struct pack *pack) {
    uint32_t found = format, count = (uint32_t)pack->files.file_count;
    wire_count(wire, &found, format);
    wire_require(wire, found == format);
    wire_name(wire, pack->name, sizeof pack->name);
    wire_count(wire, &count, VOLLEY_PACK_FILES_MAX);
    if (wire->reading) wire_require(wire, make_room(pack, count));
}

static void wire_manifest(struct wire *wire, struct pack *pack) {
    wire_head(wire, MANIFEST_FORMAT, pack);
    for (size_t i = 0; i < pack->files.file_count; i++) {
        struct pack_entry *entry = &pack->entries[i];
        wire_name(wire, entry->name, sizeof entry->name);
        wire_count(wire, &entry->size, VOLLEY_PACK_BYTES_MAX);
        wire_bytes(wire, entry->digest, sizeof entry->digest);
    }
}

// A reader's files point into its source.
static void wire_whole(struct wire *wire, struct pack *pack) {
    wire_head(wire, WHOLE_FORMAT, pack);
    volley_file *files = (volley_file *)pack->files.files;
    for (size_t i = 0; i < pack->files.file_count; i++) {
        wire_name(wire, pack->entries[i].name, sizeof pack->entries[i].name);
        wire_span(wire, &files[i].bytes, &files[i].size, VOLLEY_PACK_BYTES_MAX);
    }
}

bool pack_write_manifest(const struct pack *pack, struct buffer *out) {
    struct wire wire = wire_appender(out);
    wire_manifest(&wire, (struct pack *)pack);
    return wire_done(&wire);
}

// ---- Supplying files ----

// Hash logs and saves have a pack's hash, so it stays that of `wire_whole`.
static void hash_whole(struct hash_stream *stream, const void *hashed) {
    struct pack *pack = (struct pack *)hashed;
    uint8_t bytes[sizeof pack->name + sizeof pack->entries->name + 16];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_head(&wire, WHOLE_FORMAT, pack);
    hash_add_part(stream, bytes, wire.at);
    for (struct pack_entry *entry = pack->entries; entry < pack->entries + pack->files.file_count;
         entry++) {
        wire = wire_writer(bytes, sizeof bytes);
        wire_name(&wire, entry->name, sizeof entry->name);
        wire_count(&wire, &entry->size, VOLLEY_PACK_BYTES_MAX);
        hash_add_part(stream, bytes, wire.at);
        hash_add_part(stream, entry->blob->bytes, entry->size);
    }
}

static void compute_hash(struct pack *pack) {
    pack->hash = hash_parts(hash_whole, pack);
}

static void set_blob(struct pack *pack, size_t index, struct blob *blob) {
    struct pack_entry *entry = &pack->entries[index];
    const bool was_missing = !entry->blob;
    blob_retain(blob);
    blob_release(entry->blob);
    entry->blob = blob;
    ((volley_file *)pack->files.files)[index] = (volley_file){entry->name, blob->bytes, blob->size};
    if (was_missing && --pack->missing_count == 0) compute_hash(pack);
}

bool pack_supply(struct pack *pack, struct blob *blob) {
    const uint32_t missing_before = pack->missing_count;
    assert(!pack->rules); // A pack that is loaded may be in use on another thread.
    for (size_t i = 0; i < pack->files.file_count; i++) {
        const struct pack_entry *entry = &pack->entries[i];
        if (entry->size == blob->size && digests_are_equal(entry->digest, blob->digest))
            set_blob(pack, i, blob);
    }
    return pack->missing_count < missing_before;
}

void pack_supply_from(struct pack *pack, const struct pack *other) {
    for (size_t i = 0; i < other->files.file_count; i++)
        if (other->entries[i].blob) pack_supply(pack, other->entries[i].blob);
}

const struct pack_entry *pack_find_entry(const struct pack *pack, const uint8_t *digest) {
    for (size_t i = 0; i < pack->files.file_count; i++)
        if (digests_are_equal(pack->entries[i].digest, digest)) return &pack->entries[i];
    return NULL;
}

struct blob *pack_find_blob(const struct pack *pack, const uint8_t *digest) {
    const struct pack_entry *entry = pack_find_entry(pack, digest);
    return entry ? entry->blob : NULL;
}

const struct pack_entry *pack_first_missing(const struct pack *pack) {
    for (size_t i = 0; pack->missing_count > 0 && i < pack->files.file_count; i++)
        if (!pack->entries[i].blob) return &pack->entries[i];
    return NULL;
}

bool packs_have_new_file(struct pack *const *packs, uint32_t revision, size_t index) {
    const struct pack_entry *entry = &packs[revision]->entries[index];
    bool is_new = entry->size > 0 && pack_find_entry(packs[revision], entry->digest) == entry;
    while (is_new && revision-- > 0) is_new = !pack_find_entry(packs[revision], entry->digest);
    return is_new;
}

bool pack_is_same(const struct pack *first, const struct pack *second) {
    bool is_same = strcmp(first->name, second->name) == 0 &&
                   first->files.file_count == second->files.file_count;
    for (size_t i = 0; is_same && i < first->files.file_count; i++)
        is_same = strcmp(first->entries[i].name, second->entries[i].name) == 0 &&
                  digests_are_equal(first->entries[i].digest, second->entries[i].digest);
    return is_same;
}

uint64_t pack_name_bit(const char *name) {
    return UINT64_C(1) << hash_bytes(name, strlen(name)) % 64;
}

bool pack_needs_request(const struct pack *pack, uint64_t shipped_packs) {
    return pack_is_large(pack) || (pack->size > 0 && shipped_packs & pack_name_bit(pack->name));
}

// ---- Making a pack ----

static struct pack *allocate(void) {
    struct pack *pack = calloc(1, sizeof *pack);
    if (pack) pack->references = 1;
    return pack;
}

static struct pack *refuse(struct pack *pack, const char *why, volley_error *error) {
    pack_release(pack);
    volley_fail(error, "%s", why);
    return NULL;
}

// Begins with every file missing. Returns false if they are too large together.
static bool add_up_entries(struct pack *pack) {
    uint64_t size = 0;
    for (size_t i = 0; i < pack->files.file_count; i++) size += pack->entries[i].size;
    pack->size = (uint32_t)size;
    pack->missing_count = (uint32_t)pack->files.file_count;
    if (pack->missing_count == 0) compute_hash(pack);
    return size <= VOLLEY_PACK_BYTES_MAX;
}

// Gives a pack whose entries are named its own copy of each of these files.
static struct pack *copy_files(struct pack *pack, const volley_file *files, volley_error *error) {
    for (size_t i = 0; i < pack->files.file_count; i++)
        pack->entries[i].size = (uint32_t)files[i].size;
    if (!add_up_entries(pack))
        return refuse(pack, "the pack's files are larger than 64 MiB", error);
    for (size_t i = 0; i < pack->files.file_count; i++) {
        struct blob *blob = blob_create(files[i].bytes, files[i].size);
        if (!blob) return refuse(pack, "out of memory", error);
        memcpy(pack->entries[i].digest, blob->digest, DIGEST_BYTES);
        set_blob(pack, i, blob);
        blob_release(blob);
    }
    return pack;
}

struct pack *pack_from_bytes(const uint8_t *bytes, size_t size, volley_error *error) {
    struct pack *pack = allocate();
    struct wire wire = wire_reader(bytes, size);
    if (pack) wire_whole(&wire, pack);
    if (!pack || !wire_done(&wire)) return refuse(pack, "the pack is damaged", error);
    return copy_files(pack, pack->files.files, error);
}

struct pack *pack_from_manifest(const uint8_t *bytes, size_t size, volley_error *error) {
    struct pack *pack = allocate();
    struct wire wire = wire_reader(bytes, size);
    if (pack) wire_manifest(&wire, pack);
    if (!pack || !wire_done(&wire) || !add_up_entries(pack))
        return refuse(pack, "the pack is damaged", error);
    for (size_t i = 0; i < pack->files.file_count; i++)
        ((volley_file *)pack->files.files)[i].name = pack->entries[i].name;

    // An empty file is never stored or sent.
    struct blob *empty = blob_create(NULL, 0);
    if (!empty) return refuse(pack, "out of memory", error);
    pack_supply(pack, empty);
    blob_release(empty);
    return pack;
}

static bool is_good_name(const char *name) {
    return name && strlen(name) <= VOLLEY_PACK_NAME_MAX && text_is_plain(name);
}

static bool is_within_limits(const volley_pack *files) {
    uint64_t size = 0;
    if (files->file_count > VOLLEY_PACK_FILES_MAX || !is_good_name(files->name)) return false;
    for (size_t i = 0; i < files->file_count; i++) {
        size += files->files[i].size;
        if (!is_good_name(files->files[i].name) || size > VOLLEY_PACK_BYTES_MAX) return false;
    }
    return true;
}

struct pack *pack_from_files(const volley_pack *files, volley_error *error) {
    if (!is_within_limits(files)) {
        volley_fail(error,
                    "a pack holds at most %d files and %d bytes, with plain names of %d bytes",
                    VOLLEY_PACK_FILES_MAX, VOLLEY_PACK_BYTES_MAX, VOLLEY_PACK_NAME_MAX);
        return NULL;
    }
    struct pack *pack = allocate();
    if (!pack || !make_room(pack, files->file_count)) return refuse(pack, "out of memory", error);
    strcpy(pack->name, files->name);
    for (size_t i = 0; i < files->file_count; i++)
        strcpy(pack->entries[i].name, files->files[i].name);
    return copy_files(pack, files->files, error);
}

// ---- Loading and sharing ----

bool pack_load(struct pack *pack, const volley_rules *rules, volley_error *error) {
    assert(pack->missing_count == 0);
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
    return volley_fail(error,
                       "%s\nThe pack has no files of the game '%s'. Name the folder of one, or "
                       "another game with --game, such as --game lua.",
                       why.message, rules->name);
}

struct pack *pack_retain(struct pack *pack) {
    pack->references++;
    return pack;
}

void pack_release(struct pack *pack) {
    if (!pack || --pack->references > 0) return;
    if (pack->content) pack->rules->unload(pack->content);
    for (size_t i = 0; i < pack->files.file_count; i++) blob_release(pack->entries[i].blob);
    free((void *)pack->files.files);
    free(pack->entries);
    free(pack);
}
