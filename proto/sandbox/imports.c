// Answers a game's imports. Each answer follows from the state and the call, so all peers get it.
#include "proto/sandbox/machine.h"

#include "proto/sandbox/words.h"
#include "proto/wire/text.h"

#include <stdio.h>

enum {
    // An import costs about as much fuel as the instructions that would take as long.
    IMPORT_FUEL = 500,
    BYTE_FUEL = 2,
    EVENT_FUEL = 4000,

    DECLARED_BYTES_MAX = 64 << 20,
    WARNING_BYTES = 512,
    TICK_NS = 1000000000 / VOLLEY_TICK_HZ,
    WASI_OK = 0,
    WASI_BAD_FILE = 8,
    WASI_CHARACTER_DEVICE = 2,
};

// One call of an import.
struct request {
    struct sandbox_machine *machine;
    struct call *call;
    uint64_t slots[SANDBOX_SLOT_COUNT];
    uint64_t fuel_left, fuel_used;
    bool must_trap;
    enum sandbox_cause cause; // Of the trap that a refusal becomes.
};

// ---- The game's memory ----

static uint32_t word(const struct request *request, int slot) {
    return (uint32_t)request->slots[slot];
}

// A span that is not all in the memory comes back empty, and the import then traps.
static struct span view(struct request *request, uint64_t address, uint64_t size) {
    const uint8_t *bytes = machine_view(request->machine, address, size);
    request->must_trap |= !bytes;
    request->fuel_used += BYTE_FUEL * size;
    return bytes ? (struct span){bytes, (size_t)size} : (struct span){"", 0};
}

static struct span view_slots(struct request *request, int slot) {
    return view(request, word(request, slot), word(request, slot + 1));
}

static void copy_text(struct request *request, int slot, char *text, size_t capacity) {
    struct span span = view_slots(request, slot);
    snprintf(text, capacity, "%.*s", (int)span.size, (const char *)span.bytes);
}

static void put(struct request *request, uint64_t address, const void *bytes, size_t size) {
    request->must_trap |= !machine_write(request->machine, address, bytes, size);
    request->fuel_used += BYTE_FUEL * (uint64_t)size;
}

static void put_number(struct request *request, uint64_t address, uint64_t value, size_t width) {
    uint8_t bytes[sizeof value];
    copy_little(bytes, &value, 1, sizeof value);
    put(request, address, bytes, width);
}

// ---- Volley's imports ----

static uint32_t serve_argument(struct request *request) {
    if (word(request, 0) >= request->call->argument_count) return UINT32_MAX;
    struct span argument = request->call->arguments[word(request, 0)];
    size_t capacity = word(request, 2);
    put(request, word(request, 1), argument.bytes,
        argument.size < capacity ? argument.size : capacity);
    return (uint32_t)argument.size;
}

static void serve_reply(struct request *request) {
    struct span reply = view_slots(request, 0);
    const size_t most = request->call->takes_long_reply ? STATE_BYTES_MAX + 1 : REPLY_BYTES_MAX;
    buffer_assign(&request->machine->reply, reply.bytes, reply.size < most ? reply.size : most);
}

static void serve_declare(struct request *request) {
    struct buffer *declarations = request->call->declarations;
    if (!declarations) return;
    struct wire wire = wire_appender(declarations);
    wire_require(&wire, declarations->size <= DECLARED_BYTES_MAX);
    for (int slot = 0; slot < 4; slot += 2) {
        struct span span = view_slots(request, slot);
        const uint8_t *bytes = span.bytes;
        wire_span(&wire, &bytes, &span.size, UINT32_MAX);
    }
    request->must_trap |= wire.failed;
}

static void serve_emit(struct request *request) {
    const uint64_t *slots = request->slots;
    const volley_event event = {word(request, 0),          word(request, 1),
                                (int32_t)word(request, 2), float_from_bits(slots[3]),
                                float_from_bits(slots[4]), float_from_bits(slots[5])};
    request->fuel_used += EVENT_FUEL;
    if (request->call->events) buffer_append(request->call->events, &event, sizeof event);
}

static void serve_warn(struct request *request) {
    char text[WARNING_BYTES];
    struct buffer *warnings = request->call->warnings;
    copy_text(request, 0, text, sizeof text);
    if (warnings && warnings->size < OUTPUT_BYTES_MAX)
        buffer_append(warnings, text, strlen(text) + 1);
}

// A name that is too long stays too long, so that it is refused and not cut.
static void serve_stat(struct request *request) {
    char name[VOLLEY_STAT_NAME_MAX + 2];
    const struct call *call = request->call;
    copy_text(request, 0, name, sizeof name);
    request->fuel_used += EVENT_FUEL;
    if (call->add_stat)
        call->add_stat(call->context, name, (int32_t)word(request, 2),
                       double_from_bits(request->slots[3]));
}

static uint32_t serve_ask(struct request *request) {
    char name[VOLLEY_PACK_NAME_MAX + 2];
    struct call *call = request->call;
    copy_text(request, 0, name, sizeof name);
    const volley_file *file = call->ask ? call->ask(call->context, name) : NULL;
    if (!file) return false;
    call->asked = (struct span){file->bytes, file->size};
    call->arguments = &call->asked;
    call->argument_count = 1;
    return true;
}

// ---- WASI ----

static bool is_output(const struct request *request) {
    return word(request, 0) == 1 || word(request, 0) == 2;
}

// The game is told that all was written, since how full the buffer is differs between peers.
static uint32_t serve_write(struct request *request) {
    if (!is_output(request)) return WASI_BAD_FILE;
    struct sandbox_machine *machine = request->machine;
    uint32_t total = 0;
    for (uint32_t i = 0; i < word(request, 2) && i < 1024; i++) {
        struct span piece = view(request, word(request, 1) + UINT64_C(8) * i, 8);
        if (request->must_trap || request->fuel_used > request->fuel_left) break;
        piece = view(request, load_u32(piece.bytes), load_u32((const uint8_t *)piece.bytes + 4));
        total += (uint32_t)piece.size;
        size_t room = OUTPUT_BYTES_MAX - machine->output.size;
        machine->lost_output |= piece.size > room;
        buffer_append(&machine->output, piece.bytes, piece.size < room ? piece.size : room);
    }
    put_number(request, word(request, 3), total, 4);
    return WASI_OK;
}

// The C library flushes each line to a character device.
static uint32_t serve_file_status(struct request *request) {
    if (!is_output(request)) return WASI_BAD_FILE;
    const uint8_t status[24] = {WASI_CHARACTER_DEVICE};
    put(request, word(request, 1), status, sizeof status);
    return WASI_OK;
}

static uint32_t serve_time(struct request *request) {
    uint64_t steps = machine_header(request->machine, HEADER_STEPS, 8);
    put_number(request, word(request, 2), steps * 1000000000 / VOLLEY_TICK_HZ, 8);
    return WASI_OK;
}

// The generator is SplitMix64.
static uint32_t serve_random(struct request *request) {
    uint64_t state = machine_header(request->machine, HEADER_RANDOM, 8), size = word(request, 1);
    for (uint64_t at = 0; at < size && !request->must_trap; at += 8) {
        uint64_t bits = state += 0x9E3779B97F4A7C15;
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
        put_number(request, word(request, 0) + at, bits ^ bits >> 31,
                   size - at < 8 ? size - at : 8);
        request->fuel_used += IMPORT_FUEL;
        if (request->fuel_used > request->fuel_left) break;
    }
    machine_set_header(request->machine, HEADER_RANDOM, 8, state);
    return WASI_OK;
}

// ---- Dispatch ----

static uint32_t serve(struct request *request, enum sandbox_import import) {
    switch (import) {
    case IMPORT_ARGUMENT: return serve_argument(request);
    case IMPORT_REPLY: serve_reply(request); return 0;
    case IMPORT_DECLARE: serve_declare(request); return 0;
    case IMPORT_EMIT: serve_emit(request); return 0;
    case IMPORT_WARN: serve_warn(request); return 0;
    case IMPORT_STAT: serve_stat(request); return 0;
    case IMPORT_ASK: return serve_ask(request);
    case IMPORT_WRITE: return serve_write(request);
    case IMPORT_FILE_STATUS: return serve_file_status(request);
    case IMPORT_TIME: return serve_time(request);
    case IMPORT_RESOLUTION: put_number(request, word(request, 1), TICK_NS, 8); return WASI_OK;
    case IMPORT_RANDOM: return serve_random(request);
    case IMPORT_ARGS_SIZES:
    case IMPORT_ENVIRON_SIZES:
        put_number(request, word(request, 0), 0, 4);
        put_number(request, word(request, 1), 0, 4);
        return WASI_OK;
    case IMPORT_ARGS:
    case IMPORT_ENVIRON:
    case IMPORT_YIELD: return WASI_OK;
    case IMPORT_EXIT:
        request->must_trap = true;
        request->cause = CAUSE_EXIT;
        return 0;
    case IMPORT_NO_FILE: break;
    }
    return WASI_BAD_FILE;
}

// The wasm traps when it finds its fuel below zero, with whatever cause has been set here.
void sandbox_serve(struct sandbox_machine *machine, uint32_t import) {
    uint8_t registers[SANDBOX_SLOTS + 8 * SANDBOX_SLOT_COUNT];
    memcpy(registers, machine->engine->view(machine->instance, 0, sizeof registers),
           sizeof registers);
    int64_t fuel = (int64_t)load_u64(registers + SANDBOX_FUEL);
    struct request request = {machine, machine->call, .fuel_left = fuel > 0 ? (uint64_t)fuel : 0,
                              .fuel_used = IMPORT_FUEL};
    copy_little(request.slots, registers + SANDBOX_SLOTS, SANDBOX_SLOT_COUNT, 8);
    uint64_t result = serve(&request, import);

    bool traps = request.must_trap || request.fuel_used > request.fuel_left;
    fuel = traps ? -1 : (int64_t)(request.fuel_left - request.fuel_used);
    registers[SANDBOX_CAUSE] = traps && !request.must_trap ? CAUSE_FUEL : request.cause;
    copy_little(registers + SANDBOX_FUEL, &fuel, 1, sizeof fuel);
    copy_little(registers + SANDBOX_SLOTS, &result, 1, sizeof result);
    machine->engine->write(machine->instance, 0, registers, SANDBOX_SLOTS + sizeof result);
}

// ---- Output ----

void machine_take_output(struct sandbox_machine *machine,
                         void (*print)(void *context, const char *line), void *context) {
    struct buffer *output = &machine->output;
    if (output->size == 0) return;
    char text[OUTPUT_BYTES_MAX + 1];
    size_t size = output->size;
    for (size_t i = 0; i < size; i++) text[i] = output->bytes[i] ? (char)output->bytes[i] : '?';
    text[size] = '\0';

    // The start of a line waits for its end, unless that has been lost.
    bool was_cut = machine->lost_output;
    const char *last_end = strrchr(text, '\n');
    size_t taken = was_cut ? size : last_end ? (size_t)(last_end - text) + 1 : 0;
    memmove(output->bytes, output->bytes + taken, output->size -= taken);
    machine->lost_output = false;
    if (!print) return;

    text_mend(text);
    for (char *line = text; line < text + taken; line += strlen(line) + 1) {
        line[strcspn(line, "\n")] = '\0';
        print(context, line);
    }
    if (was_cut) print(context, "(the game printed more in this tick than Volley keeps)");
}
