// Keeps an instance's memory and its state in step, by the blocks that the dirty map marks.
#include "proto/sandbox/machine.h"

#include "proto/sandbox/words.h"

// The dirty map is searched this many bytes at a time. Its size is a multiple.
enum { CHUNK_BYTES = 256, CHUNKS_MAX = (SANDBOX_STATE - SANDBOX_DIRTY) / CHUNK_BYTES };

// The numbers of the chunks that have a mark, in rising order.
struct marked_chunks {
    uint32_t count;
    uint16_t numbers[CHUNKS_MAX];
};

static const uint8_t ZEROS[SANDBOX_BLOCK_BYTES];

static uint32_t block_limit(const struct sandbox_machine *machine) {
    return (uint32_t)(manifest_state_bytes(&machine->program->manifest) / SANDBOX_BLOCK_BYTES);
}

static bool are_equal(const uint8_t *first, const uint8_t *second) {
    return memcmp(first, second, SANDBOX_BLOCK_BYTES) == 0;
}

static size_t block_offset(uint32_t number) {
    return (size_t)number * SANDBOX_BLOCK_BYTES;
}

static const uint8_t *memory_block(struct sandbox_machine *machine, uint32_t number) {
    return machine->engine->view(machine->instance, SANDBOX_STATE + block_offset(number),
                                 SANDBOX_BLOCK_BYTES);
}

const uint8_t *machine_image_block(const struct sandbox_machine *machine, uint32_t number) {
    const struct sandbox_image *image = machine->image;
    return image && block_offset(number) < image->size ? image->bytes + block_offset(number)
                                                       : ZEROS;
}

const uint8_t *machine_state_block(const struct sandbox_machine *machine, uint32_t number) {
    const uint8_t *bytes = checkpoint_block(machine->state, number);
    return bytes ? bytes : machine_image_block(machine, number);
}

// Returns the bytes for the state to hold, or NULL for a block that is as in the image.
static const uint8_t *unless_in_image(const struct sandbox_machine *machine, uint32_t number,
                                      const uint8_t *bytes) {
    return are_equal(bytes, machine_image_block(machine, number)) ? NULL : bytes;
}

// ---- The dirty map ----

static bool has_marks(const uint8_t *chunk) {
    uint8_t any = 0;
    for (int i = 0; i < CHUNK_BYTES; i++) any |= chunk[i];
    return any;
}

static void find_marked_chunks(struct sandbox_machine *machine, struct marked_chunks *chunks) {
    chunks->count = 0;
    if (!machine->is_dirty) return;
    const uint32_t limit = block_limit(machine);
    const uint8_t *map = machine->engine->view(machine->instance, SANDBOX_DIRTY, limit);
    for (uint32_t start = 0; start < limit; start += CHUNK_BYTES)
        if (has_marks(map + start))
            chunks->numbers[chunks->count++] = (uint16_t)(start / CHUNK_BYTES);
}

typedef void block_visit(struct sandbox_machine *machine, uint32_t number, void *context);

// Clears the map, and visits in rising order each block that may have been written.
static void visit_chunks(struct sandbox_machine *machine, const struct marked_chunks *chunks,
                         block_visit *visit, void *context) {
    const struct sandbox_engine *engine = machine->engine;
    uint32_t limit = block_limit(machine), unvisited = 0;
    for (uint32_t index = 0; index < chunks->count; index++) {
        const uint32_t start = (uint32_t)chunks->numbers[index] * CHUNK_BYTES;
        uint8_t marks[CHUNK_BYTES];
        memcpy(marks, engine->view(machine->instance, SANDBOX_DIRTY + start, CHUNK_BYTES),
               CHUNK_BYTES);
        engine->write(machine->instance, SANDBOX_DIRTY + start, ZEROS, CHUNK_BYTES);
        for (uint32_t i = 0; i < CHUNK_BYTES; i++) {
            if (!marks[i]) continue;
            if (unvisited < start + i) unvisited = start + i;
            for (; unvisited <= start + i + 1 && unvisited < limit; unvisited++)
                visit(machine, unvisited, context);
        }
    }
    machine->is_dirty = false;
}

static void visit_dirty(struct sandbox_machine *machine, block_visit *visit, void *context) {
    struct marked_chunks chunks;
    find_marked_chunks(machine, &chunks);
    visit_chunks(machine, &chunks, visit, context);
}

// ---- From the state to the memory ----

static void write_block(struct sandbox_machine *machine, uint32_t number) {
    machine->engine->write(machine->instance, SANDBOX_STATE + block_offset(number),
                           machine_state_block(machine, number), SANDBOX_BLOCK_BYTES);
}

// A write that changes nothing would still cost the instance a page that it shares with the image.
static void undo_block(struct sandbox_machine *machine, uint32_t number, void *context) {
    (void)context;
    if (!are_equal(memory_block(machine, number), machine_state_block(machine, number)))
        write_block(machine, number);
}

void machine_undo(struct sandbox_machine *machine) {
    visit_dirty(machine, undo_block, NULL);
}

void machine_rewind(struct sandbox_machine *machine, volley_checkpoint *checkpoint) {
    machine_undo(machine);
    volley_checkpoint *old = machine->state;
    machine->state = checkpoint_retain(checkpoint);
    for (uint32_t number = 0;
         (number = checkpoint_next_difference(checkpoint, old, number)) != UINT32_MAX; number++)
        write_block(machine, number);
    checkpoint_release(old);
}

bool machine_restore(struct sandbox_machine *machine, const uint8_t *bytes, size_t size,
                     volley_error *error) {
    struct saved_blocks view;
    if (!saved_blocks_read(&view, bytes, size, block_limit(machine)))
        return volley_fail(error, "the snapshot is damaged, or is not of a sandboxed game");
    volley_checkpoint *restored = checkpoint_create(&machine->pool);
    bool good = restored != NULL;
    for (uint32_t i = 0; good && i < view.count; i++) {
        uint32_t number = saved_blocks_number(&view, i);
        good = checkpoint_set_block(
            &restored, number, unless_in_image(machine, number, view.blocks + block_offset(i)));
    }
    if (good) machine_rewind(machine, restored);
    checkpoint_release(restored);
    if (!good) return volley_fail(error, "out of memory");

    // A snapshot heals a desync, and a bit that faulty hardware has flipped leaves no mark.
    uint64_t in_use = machine_header(machine, HEADER_PAGES, 4) * SANDBOX_PAGE_BYTES;
    for (uint32_t number = 0; number < block_limit(machine) && block_offset(number) <= in_use;
         number++)
        undo_block(machine, number, NULL);
    return true;
}

// ---- From the memory to the state ----

static void commit_block(struct sandbox_machine *machine, uint32_t number, void *context) {
    (void)context;
    const uint8_t *bytes = memory_block(machine, number);
    if (are_equal(bytes, machine_state_block(machine, number))) return;
    machine->is_out_of_memory |=
        !checkpoint_set_block(&machine->state, number, unless_in_image(machine, number, bytes));
}

// To keep the old state is to copy what could be overwritten, so that is done only near the limit.
bool machine_commit(struct sandbox_machine *machine) {
    struct marked_chunks chunks;
    find_marked_chunks(machine, &chunks);
    uint32_t most = checkpoint_block_count(machine->state) + chunks.count * (CHUNK_BYTES + 1);
    volley_checkpoint *old = most > SNAPSHOT_BLOCKS_MAX ? checkpoint_retain(machine->state) : NULL;
    visit_chunks(machine, &chunks, commit_block, NULL);
    bool fits = !old || checkpoint_block_count(machine->state) <= SNAPSHOT_BLOCKS_MAX;
    if (!fits) machine_rewind(machine, old);
    checkpoint_release(old);
    return fits;
}

// ---- The image ----

static void record_last_block(struct sandbox_machine *machine, uint32_t number, void *context) {
    (void)machine;
    *(uint32_t *)context = number + 1;
}

bool machine_make_image(struct sandbox_machine *machine, struct sandbox_image *image) {
    uint32_t end = 1;
    visit_dirty(machine, record_last_block, &end);
    size_t pages = (block_offset(end) + SANDBOX_PAGE_BYTES - 1) / SANDBOX_PAGE_BYTES;
    *image = (struct sandbox_image){.size = pages * SANDBOX_PAGE_BYTES};
    if (!machine->engine->image_open(image)) return false;
    for (uint32_t number = 0; number < end; number++) {
        const uint8_t *bytes = unless_in_image(machine, number, memory_block(machine, number));
        if (bytes) memcpy(image->bytes + block_offset(number), bytes, SANDBOX_BLOCK_BYTES);
    }
    return true;
}
