// The runtime of sandboxed rules, with a manifest, a snapshot and a guest that are all untrusted.
//
// The input is a manifest, then a snapshot as a span, and then what the guest does. Each of its
// deeds is a byte: it traps, returns, fills the registers, or calls an import.
#include "volley/sandbox.h"
#include "proto/sandbox/engine.h"
#include "proto/sandbox/layout.h"
#include "proto/sandbox/manifest.h"

#include <stdlib.h>
#include <string.h>

enum { DEED_RETURN, DEED_TRAP, DEED_REGISTERS, DEED_STORE, DEED_FIRST_IMPORT };

struct instance {
    struct sandbox_machine *machine;
    size_t size;
    uint8_t memory[];
};

static struct wire deeds;

static bool image_open(struct sandbox_image *image) {
    return (image->bytes = calloc(image->size, 1)) != NULL;
}

static void image_close(struct sandbox_image *image) {
    free(image->bytes);
}

static void *open_instance(size_t size, const struct sandbox_image *image,
                           struct sandbox_machine *machine) {
    struct instance *instance = calloc(1, sizeof *instance + size);
    *instance = (struct instance){machine, size};
    if (image) memcpy(instance->memory + SANDBOX_STATE, image->bytes, image->size);
    return instance;
}

static bool enter(void *opened, uint32_t function) {
    (void)function;
    struct instance *instance = opened;
    for (;;) {
        uint8_t deed = DEED_RETURN;
        uint32_t offset = 0, size = 0;
        wire_u8(&deeds, &deed);
        if (deed <= DEED_TRAP) return deed == DEED_RETURN;
        if (deed >= DEED_FIRST_IMPORT) {
            sandbox_serve(instance->machine, deed - DEED_FIRST_IMPORT);
            continue;
        }
        size_t start = deed == DEED_STORE ? SANDBOX_GUEST : 0;
        wire_count(&deeds, &offset, 1 << 19);
        wire_count(&deeds, &size, UINT8_MAX);
        wire_bytes(&deeds, instance->memory + start + offset, size);
        instance->memory[SANDBOX_DIRTY + 1 + offset / SANDBOX_BLOCK_BYTES] = 1;
    }
}

static const uint8_t *view(void *opened, size_t offset, size_t size) {
    struct instance *instance = opened;
    if (offset > instance->size || size > instance->size - offset) abort();
    return instance->memory + offset;
}

static void write_bytes(void *instance, size_t offset, const void *bytes, size_t size) {
    memcpy((uint8_t *)view(instance, offset, size), bytes, size);
}

static void check_field(void *size, const volley_field *field) {
    if (field->offset >= *(size_t *)size) abort();
}

static void ignore_event(void *context, const volley_event *event) {
    (void)context, (void)event;
}

static void ignore_text(void *context, const char *text) {
    (void)context, (void)text;
}

static void play(const volley_rules *rules, void *game, const uint8_t *snapshot, size_t size) {
    volley_error error;
    volley_checkpoint *start = rules->sandbox->checkpoint(game);
    uint64_t hash = rules->sandbox->hash(game);
    rules->sandbox->hash_saved(snapshot, size);
    rules->restore(game, snapshot, size, &error);
    rules->step(game, &(volley_step){.emit = ignore_event, .warn = ignore_text});
    rules->sandbox->take_output(game, ignore_text, NULL);
    rules->result(game);
    rules->sandbox->trapped(game, &error);
    size_t saved_size = rules->save(game, NULL, 0);
    rules->describe(game, check_field, &saved_size);
    rules->sandbox->describe_sections(game, check_field, &saved_size);
    rules->sandbox->call(game, "volley_step", &(volley_value){1}, 1, &(volley_value){0}, &error);
    rules->sandbox->rewind(game, start);
    rules->sandbox->release(start);
    if (rules->sandbox->hash(game) != hash) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const struct sandbox_engine ENGINE = {image_open, image_close, open_instance, free,
                                                 enter,      view,        write_bytes};
    struct manifest manifest = {0};
    const uint8_t *snapshot = bytes;
    size_t snapshot_size = 0;
    deeds = wire_reader(bytes, size);
    wire_manifest(&deeds, &manifest);
    manifest_free(&manifest);
    size_t manifest_size = deeds.at;
    wire_span(&deeds, &snapshot, &snapshot_size, UINT32_MAX);
    if (manifest.memory_mb > 1 || manifest.fuel_millions > 1) return 0; // These would only be slow.

    volley_error error;
    const volley_rules *rules = sandbox_open(&ENGINE, bytes, manifest_size, &error);
    void *content = rules ? rules->load(&(volley_pack){"pack"}, &error) : NULL;
    if (content) {
        void *game = rules->create(content, 1);
        play(rules, game, snapshot, snapshot_size);
        rules->destroy(game);
        rules->unload(content);
    }
    sandbox_close();
    return 0;
}
