// What the instrumenter and the runtime agree on: the memory of an instance, and its imports.
//
// The instrumenter adds SANDBOX_GUEST to the offset of each of the game's loads and stores, so the
// game cannot reach what lies below. The memory never grows. The game's `memory.grow` only raises a
// number in the header, so an access traps, or does not, alike before and after a rollback.
//
//     0                  registers, which mean nothing between calls
//     SANDBOX_FRAMES     the functions that are running
//     SANDBOX_DIRTY      one byte for each block
//     SANDBOX_STATE      block 0, the header
//     SANDBOX_GUEST      blocks 1 and up: the game's own memory, from its address 0
#ifndef PROTO_SANDBOX_LAYOUT_H
#define PROTO_SANDBOX_LAYOUT_H

enum {
    SANDBOX_PAGE_BYTES = 65536,
    SANDBOX_BLOCK_SHIFT = 10,
    SANDBOX_BLOCK_BYTES = 1 << SANDBOX_BLOCK_SHIFT,
    SANDBOX_MEMORY_MB_MAX = 512,

    // The depth is 16 bits, the offset in SANDBOX_FRAMES of the next frame. The cause is the byte
    // that says what a trap would mean now. A function's first store sets the one and clears the
    // other.
    SANDBOX_DEPTH = 0,
    SANDBOX_CAUSE = 2,
    SANDBOX_FUEL = 8, // Signed, 64 bits: about how many instructions may still run.

    // The arguments of a call in either direction, 64 bits each. The result replaces the first.
    SANDBOX_SLOTS = 64,
    SANDBOX_SLOT_COUNT = 16,

    // A frame starts with a 32-bit word: its function's index, and above that its own length. Each
    // byte of that length stands for 16 bytes that an engine may need on its real stack.
    SANDBOX_FRAMES = 256,
    SANDBOX_FRAME_LENGTH_SHIFT = 20,
    SANDBOX_FRAME_LENGTH_MAX = 4092,
    SANDBOX_DEPTH_MAX = 32768,

    // A byte that is not zero says that its block, or the next one, may have been written.
    SANDBOX_DIRTY = SANDBOX_PAGE_BYTES,
    SANDBOX_STATE = SANDBOX_DIRTY + (1 << 20),
    SANDBOX_GUEST = SANDBOX_STATE + SANDBOX_BLOCK_BYTES,
};

// Offsets in the header. Snapshots store it, so these stay as they are.
enum {
    HEADER_PAGES = 0,   // 32 bits: what the game's `memory.size` gives.
    HEADER_GAME = 4,    // 32 bits: what `volley_create` returned.
    HEADER_STEPS = 8,   // 64 bits: the clock.
    HEADER_RANDOM = 16, // 64 bits
    HEADER_TRAP = 24,   // The numbers of a `struct trap`, as 32-bit words.
    HEADER_GLOBALS = 128,
    HEADER_GLOBAL_COUNT = 64, // 64 bits each.
    HEADER_TRAP_PLACE = 640,  // A text, with zeros up to the end of the block.
};

// These numbers are stored in the header.
#define SANDBOX_CAUSES(X)                                    \
    X(MEMORY, "a memory access out of bounds")               \
    X(ABORT, "an abort or unreachable code")                 \
    X(DIVISION, "a division by zero or a division overflow") \
    X(CONVERSION, "a float that fits no integer")            \
    X(CALL, "a call through a bad function pointer")         \
    X(FUEL, "an endless loop or too much work")              \
    X(STACK, "a stack overflow")                             \
    X(GROWTH, "the memory limit")                            \
    X(LONGJMP, "a longjmp with no setjmp")                   \
    X(EXIT, "a call of exit")                                \
    X(STATE, "the limit on memory that a match may change")  \
    X(OUT_OF_MEMORY, "a lack of memory")

enum sandbox_cause {
#define X(name, text) CAUSE_##name,
    SANDBOX_CAUSES(X)
#undef X
        CAUSE_COUNT
};

// A signature has a letter for each parameter, a colon, and a letter for the result if there is
// one: i and I are integers of 32 and 64 bits, and f and F are floats.
#define SANDBOX_WASI "wasi_snapshot_preview1"

// An instrumented wasm asks for an import by its place in this list, so only append to it.
#define SANDBOX_IMPORTS(X)                                      \
    X(ARGUMENT, "volley", "argument", "iii:i")                  \
    X(REPLY, "volley", "reply", "ii:")                          \
    X(DECLARE, "volley", "declare", "iiii:")                    \
    X(EMIT, "volley", "emit", "iiifff:")                        \
    X(WARN, "volley", "warn", "ii:")                            \
    X(STAT, "volley", "stat", "iiiF:")                          \
    X(ASK, "volley", "ask", "ii:i")                             \
    X(WRITE, SANDBOX_WASI, "fd_write", "iiii:i")                \
    X(FILE_STATUS, SANDBOX_WASI, "fd_fdstat_get", "ii:i")       \
    X(TIME, SANDBOX_WASI, "clock_time_get", "iIi:i")            \
    X(RESOLUTION, SANDBOX_WASI, "clock_res_get", "ii:i")        \
    X(RANDOM, SANDBOX_WASI, "random_get", "ii:i")               \
    X(ARGS_SIZES, SANDBOX_WASI, "args_sizes_get", "ii:i")       \
    X(ARGS, SANDBOX_WASI, "args_get", "ii:i")                   \
    X(ENVIRON_SIZES, SANDBOX_WASI, "environ_sizes_get", "ii:i") \
    X(ENVIRON, SANDBOX_WASI, "environ_get", "ii:i")             \
    X(YIELD, SANDBOX_WASI, "sched_yield", ":i")                 \
    X(EXIT, SANDBOX_WASI, "proc_exit", "i:")

enum sandbox_import {
    IMPORT_NO_FILE, // Each of WASI's other functions on files and paths.
#define X(id, module, name, signature) IMPORT_##id,
    SANDBOX_IMPORTS(X)
#undef X
};

// The exports that Volley calls.
#define SANDBOX_ENTRIES(X)                        \
    X(INITIALIZE, "_initialize", ":")             \
    X(DECLARE, "volley_declare", ":")             \
    X(LOAD, "volley_load", ":i")                  \
    X(CHECK, "volley_check", ":i")                \
    X(GATHER, "volley_gather", ":")               \
    X(CREATE, "volley_create", "I:i")             \
    X(CONFIGURE, "volley_configure", "i:i")       \
    X(JOIN, "volley_join", "ii:")                 \
    X(STEP, "volley_step", "i:i")                 \
    X(RELOAD, "volley_reload", "i:i")             \
    X(RESULT, "volley_result", "i:i")             \
    X(ON_TRAP, "volley_on_trap", ":i")            \
    X(FAILURE, "volley_failure", "i:i")           \
    X(POSITION, "volley_position", "ii:i")        \
    X(BOT, "volley_bot", "iiIi:")                 \
    X(STATS, "volley_stats", "i:")                \
    X(COMMAND, "volley_command", "ii:")           \
    X(BOT_COMMAND, "volley_bot_command", "iiIi:") \
    X(WRITE_SAVE, "volley_write_save", "i:")      \
    X(READ_SAVE, "volley_read_save", "i:i")       \
    X(SEATS, "volley_seats", "i:")

enum sandbox_entry {
#define X(id, name, signature) ENTRY_##id,
    SANDBOX_ENTRIES(X)
#undef X
        ENTRY_COUNT
};

#endif
