// Names the words of a snapshot: by their variable, their heap block, or their place on the stack.
//
// A block that a match has changed is mostly as it was in the image, and may be of a large map. So
// a word is named only if it differs from the image, or belongs to a small variable.
#include "proto/sandbox/machine.h"

#include "proto/sandbox/words.h"

#include <stdio.h>

enum { WORD_BYTES = 4, SMALL_VARIABLE_BYTES = 64, HEAP_ALIGNMENT = 16, CHUNK_HEADER_BYTES = 8 };

// A hash log has room for 64 sections, and needs a few for what is not a variable.
enum { SECTION_VARIABLES_MAX = 56 };

// Addresses that are named alike, from `start` up to `end`.
struct region {
    const char *section;
    uint32_t start, end;
    uint32_t id; // A heap block's address, else 0.
    bool is_small_variable;
};

struct describer {
    const struct sandbox_machine *machine;
    const struct manifest *manifest;
    volley_visit *visit;
    void *visitor;
    bool names_words; // Or else only sections.
    uint32_t variables_named;

    // Addresses are named in rising order, so each search goes on from where the last one stopped.
    struct region region;
    uint32_t variable;
    uint32_t chunk; // Of the heap, or 0 once its chunks have ended.
};

static uint32_t word_at(const struct describer *describer, uint32_t address) {
    const uint8_t *block =
        machine_state_block(describer->machine, 1 + address / SANDBOX_BLOCK_BYTES);
    return load_u32(block + address % SANDBOX_BLOCK_BYTES);
}

// ---- Regions ----

static bool find_variable(struct describer *describer, uint32_t address) {
    const struct buffer *list = &describer->manifest->variables;
    for (; describer->variable < manifest_count(list); describer->variable++) {
        const struct manifest_item *item = &manifest_items(list)[describer->variable];
        uint32_t end = item->address + (uint32_t)item->size;
        if (end <= address) continue;
        if (item->address > address) {
            describer->region.end = item->address;
            return false;
        }
        describer->region =
            (struct region){item->name, item->address, end, 0, item->size <= SMALL_VARIABLE_BYTES};
        if (!describer->names_words && ++describer->variables_named > SECTION_VARIABLES_MAX)
            describer->region.section = "other_variables";
        return true;
    }
    return false;
}

// The C library's allocator is dlmalloc. A chunk has its size in its second word, and then the
// block that `malloc` returned. That block ends with the first word of the next chunk, whose size
// has its lowest bit set if the block is in use. Another allocator soon fails these checks.
static bool find_heap_block(struct describer *describer, uint32_t address) {
    uint32_t limit = (uint32_t)manifest_state_bytes(describer->manifest) - 2 * SANDBOX_BLOCK_BYTES;
    while (describer->chunk != 0 && describer->chunk < limit) {
        uint32_t chunk = describer->chunk, size = word_at(describer, chunk + 4) & ~7U;
        if (size == 0 || size % HEAP_ALIGNMENT != 0 || size > limit - chunk) break;
        if (address < chunk + 4) return false;
        if (address < chunk + size + 4) {
            bool is_used = word_at(describer, chunk + size + 4) & 1;
            uint32_t block = chunk + CHUNK_HEADER_BYTES;
            describer->region =
                (struct region){is_used ? "heap" : "free_heap", block, chunk + size + 4, block};
            return true;
        }
        describer->chunk += size;
    }
    describer->chunk = 0;
    return false;
}

static void find_region(struct describer *describer, uint32_t address) {
    const struct manifest *manifest = describer->manifest;
    describer->region = (struct region){"memory", .end = UINT32_MAX};
    if (find_variable(describer, address)) return;
    struct region *region = &describer->region;
    uint32_t end = address < manifest->stack_end ? manifest->stack_end : address + WORD_BYTES;
    if (address < manifest->stack_end) region->section = "stack";
    if (end < region->end) region->end = end;
    if (address < manifest->heap_start || manifest->heap_start == 0) return;
    if (describer->names_words)
        find_heap_block(describer, address);
    else
        *region = (struct region){"heap", .end = UINT32_MAX};
}

// ---- Fields ----

// Nothing says what type a word has. It is shown as a float too if it would be a likely one.
static void write_value(char *text, size_t capacity, uint32_t word) {
    uint32_t exponent = word >> 23 & 0xFF;
    if (exponent > 107 && exponent < 157)
        snprintf(text, capacity, "%d (as a float, %.9g)", (int)word, float_from_bits(word));
    else
        snprintf(text, capacity, "%d", (int)word);
}

static void name_value(struct describer *describer, uint32_t address, const uint8_t *bytes,
                       size_t width, size_t offset) {
    const struct region *region = &describer->region;
    char name[16], text[64];
    if (region->start == 0)
        snprintf(name, sizeof name, "at_%u", (unsigned)address);
    else if (address < region->start)
        snprintf(name, sizeof name, "header");
    else
        snprintf(name, sizeof name, "byte_%u", (unsigned)(address - region->start));
    if (width == WORD_BYTES) write_value(text, sizeof text, load_u32(bytes));
    const volley_field field = {.section = region->section,
                                .name = name,
                                .type = width == WORD_BYTES ? VOLLEY_I32 : VOLLEY_U8,
                                .offset = offset,
                                .count = 1,
                                .scalar = region->id == 0,
                                .ids = region->id ? &region->id : NULL,
                                .text = width == WORD_BYTES ? text : NULL};
    describer->visit(describer->visitor, &field);
}

// `offset` is where a snapshot has the block's bytes.
static void describe_words(struct describer *describer, uint32_t number, size_t offset) {
    const uint8_t *bytes = machine_state_block(describer->machine, number);
    const uint8_t *image = machine_image_block(describer->machine, number);
    for (uint32_t at = 0, width; at < SANDBOX_BLOCK_BYTES; at += width) {
        uint32_t address = (number - 1) * SANDBOX_BLOCK_BYTES + at;
        if (address >= describer->region.end) find_region(describer, address);
        bool is_word = at % WORD_BYTES == 0 && describer->region.end - address >= WORD_BYTES;
        width = is_word ? WORD_BYTES : 1;
        if (describer->region.is_small_variable || memcmp(bytes + at, image + at, width) != 0)
            name_value(describer, address, bytes + at, width, offset + at);
    }
}

static void describe_sections(struct describer *describer, uint32_t number, size_t offset) {
    uint32_t start = (number - 1) * SANDBOX_BLOCK_BYTES, end = start + SANDBOX_BLOCK_BYTES;
    for (uint32_t address = start, next; address < end; address = next) {
        if (address >= describer->region.end) find_region(describer, address);
        next = describer->region.end < end ? describer->region.end : end;
        const volley_field field = {describer->region.section, "bytes", VOLLEY_U8,
                                    offset + address - start, next - address};
        describer->visit(describer->visitor, &field);
    }
}

static void describe_header(const struct describer *describer, size_t offset) {
    static const volley_field FIELDS[] = {
        {"sandbox", "pages", VOLLEY_U32, HEADER_PAGES, 1, true},
        {"sandbox", "game", VOLLEY_U32, HEADER_GAME, 1, true},
        {"sandbox", "steps", VOLLEY_U64, HEADER_STEPS, 1, true},
        {"sandbox", "random", VOLLEY_U64, HEADER_RANDOM, 1, true},
        {"sandbox", "trap_cause", VOLLEY_U32, HEADER_TRAP, 1, true},
        {"sandbox", "trap_frames", VOLLEY_U32, HEADER_TRAP + 4, 1, true},
        {"sandbox", "trap_function", VOLLEY_U32, HEADER_TRAP + 8, 1, true},
    };
    for (size_t i = 0; i < sizeof FIELDS / sizeof *FIELDS; i++) {
        volley_field field = FIELDS[i];
        field.offset += offset;
        describer->visit(describer->visitor, &field);
    }
    const uint8_t *globals = machine_state_block(describer->machine, 0) + HEADER_GLOBALS;
    volley_field field = {"globals", "value", VOLLEY_U64, offset + HEADER_GLOBALS,
                          HEADER_GLOBAL_COUNT};
    while (field.count > 1 && load_u64(globals + 8 * (field.count - 1)) == 0) field.count--;
    describer->visit(describer->visitor, &field);
}

static void describe(struct describer describer) {
    const volley_checkpoint *state = describer.machine->state;
    describer.manifest = &describer.machine->program->manifest;
    uint32_t first_block = describer.manifest->heap_start + CHUNK_HEADER_BYTES + HEAP_ALIGNMENT - 1;
    describer.chunk = first_block - first_block % HEAP_ALIGNMENT - CHUNK_HEADER_BYTES;

    size_t offset = SNAPSHOT_HEADER_BYTES + 4 * (size_t)checkpoint_block_count(state);
    for (uint32_t number = 0;
         (number = checkpoint_next_difference(state, NULL, number)) != UINT32_MAX; number++) {
        if (number == 0)
            describe_header(&describer, offset);
        else
            (describer.names_words ? describe_words : describe_sections)(&describer, number,
                                                                         offset);
        offset += SANDBOX_BLOCK_BYTES;
    }
}

void machine_describe(void *machine, volley_visit *visit, void *visitor) {
    describe((struct describer){machine, .visit = visit, .visitor = visitor, .names_words = true});
}

void machine_describe_sections(void *machine, volley_visit *visit, void *visitor) {
    describe((struct describer){machine, .visit = visit, .visitor = visitor});
}
