// The types and functions of the bs VM. Include bs.h, which has the rules that they all follow.
#ifndef BS_API_H
#define BS_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(VOLLEY_BUILD_DLL)
#define BS_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32) && !defined(VOLLEY_SANDBOX)
#define BS_API __attribute__((visibility("default")))
#else
#define BS_API
#endif

#define BS_NUL_TERMINATED SIZE_MAX

typedef enum bs_status { BS_OK, BS_ERROR, BS_INVALID } bs_status;

// ---- Making a VM ----

typedef struct bs_vm bs_vm;

// Limits are counted, never timed, so every peer meets one on the same tick. Start from
// bs_default_limits, and give the same values to VMs that must agree.
typedef struct bs_limits {
    uint32_t max_actors; // Shots and enemies.
    uint32_t max_lasers;
    uint32_t max_tasks;
    uint32_t max_call_depth;
    uint32_t max_source_bytes;      // For one load, with all that it imports.
    uint32_t max_heap_cells;        // 4 an object, 1 an element or capture, 2 a struct's field.
    uint32_t max_task_instructions; // For one task in one tick. Past it, the task is an error.
    uint32_t max_tick_instructions; // For one tick. Past it, the remaining tasks wait a tick.
    uint32_t max_events;            // Past it, events are dropped and counted.
    uint32_t max_stack_cells;       // The locals and temporaries of all tasks together.
    uint32_t reserved[6];           // Zero.
} bs_limits;

BS_API bs_limits bs_default_limits(void);

// A VM with the standard library loaded, or NULL when out of memory. `seed` drives every random
// draw; `limits` may be NULL. Memory is taken as it is needed, not by the limits.
BS_API bs_vm *bs_vm_new(uint64_t seed, const bs_limits *limits);

// Frees the VM, and every string and array that it handed out.
BS_API void bs_vm_free(bs_vm *vm);

// A copy that shares the compiled code, or NULL when out of memory. The copy has the same state,
// kind numbers, builtins, resolver, user pointer and settings, and no events. Threads may clone one
// VM at the same time, if the last thing done to it was a load or a tick. With lazy compaction,
// call bs_bullets after that.
BS_API bs_vm *bs_clone(bs_vm *vm);

// Restarts the stream from which bs_spawn seeds its scripts: compile once, then clone and reseed.
BS_API void bs_reseed(bs_vm *vm, uint64_t seed);

// ---- Loading ----

typedef struct bs_error {
    const char *message;    // One line, which ends in the suggestion if there is one.
    uint32_t line, col;     // From 1, in characters. Both are 0 if no source is at fault.
    const char *file;       // The source's name, or "".
    const char *suggestion; // The name that was probably meant, or NULL.
    const char *text;       // For a terminal: place, message, source line, caret and call trace.
    uint32_t length;        // How many characters are at fault.
} bs_error;

// Compiles a source and evaluates its `def` and `defvar` forms. A failed load changes nothing.
// Loading again replaces definitions: a running call keeps its old code, and a `defvar` its value.
BS_API bs_status bs_load(bs_vm *vm, const char *text, size_t size);

// The same, with a name for errors and for the resolver. The name changes no hash.
BS_API bs_status bs_load_named(bs_vm *vm, const char *name, size_t name_size, const char *text,
                               size_t size);

// The same, but it evaluates no `def` or `defvar`, which might fail in a state other than the one
// that they first met. Use it to give a VM the code that a snapshot needs, and then restore that.
BS_API bs_status bs_link_named(bs_vm *vm, const char *name, size_t name_size, const char *text,
                               size_t size);

// What the last load, eval, spawn or restore found, valid until the next of those. Another call
// that returns BS_ERROR replaces them too.
BS_API const bs_error *bs_errors(const bs_vm *vm, size_t *count);
BS_API const bs_error *bs_warnings(const bs_vm *vm, size_t *count);

// A resolver's answer. The VM copies it before it calls the resolver again or returns.
typedef struct bs_source {
    const char *name; // The same for every path to one file. Starts as the path that was asked for.
    const char *text;
    size_t size;
    const char *problem; // Optional, on failure: why the source cannot be had.
} bs_source;

// Finds `path` for an `(import "path")` in the source called `importer`, or returns false. A source
// is compiled once per program, and again only when its text has changed.
typedef bool bs_resolver(void *context, const char *path, const char *importer, bs_source *source);

BS_API void bs_set_resolver(bs_vm *vm, bs_resolver *resolver, void *context);

// A function made by `defn`. The strings are valid until the next load, eval or restore.
typedef struct bs_function {
    const char *name;
    const char *parameters; // As written, without the brackets: "n :speed 2".
    const char *doc;        // The doc string, or "".
    const char *file;
    uint32_t line;
    uint32_t arity; // The number of positional parameters.
    bool standard;  // The function belongs to the standard library.
    bool fresh;     // The last load or eval defined the function.
} bs_function;

// Describes function number `index`, in order of first definition, or returns false past the last.
BS_API bool bs_function_at(const bs_vm *vm, size_t index, bs_function *function);

// Looks a function up by name. `function` may be NULL.
BS_API bool bs_find_function(const bs_vm *vm, const char *name, size_t name_size,
                             bs_function *function);

// Name number `index` of those that the last load or eval defined, of any kind; NULL past the last.
BS_API const char *bs_defined_name(const bs_vm *vm, size_t index);

// ---- Actors ----

// Makes an actor that runs the function `name` from the next tick, and despawns when that returns.
// `args` has one number for each positional parameter. A NULL `kind` means "emitter". `id` may be
// NULL; no id is 0.
BS_API bs_status bs_spawn(bs_vm *vm, const char *name, size_t name_size, double x, double y,
                          const double *args, size_t arg_count, const char *kind, size_t kind_size,
                          uint32_t *id);

// The next three take the id of a shot, an enemy or a laser, and return false if it is gone. Each
// is a binary search; any number of kills is followed by one compaction.
BS_API bool bs_set_position(bs_vm *vm, uint32_t id, double x, double y);
BS_API bool bs_kill(bs_vm *vm, uint32_t id);
BS_API bool bs_alive(const bs_vm *vm, uint32_t id);

// Cancels the cancellable shots and lasers that have any of the tags, or all of them if `count` is
// 0, and returns how many. `sizes` may be NULL when the names are NUL-terminated.
BS_API size_t bs_cancel(bs_vm *vm, const char *const *tags, const size_t *sizes, size_t count);

// Removes every actor, with no events and no `on-death` handlers.
BS_API void bs_clear(bs_vm *vm);

typedef enum bs_eval_kind { BS_EVAL_DEFINED, BS_EVAL_VALUE, BS_EVAL_RUNNING } bs_eval_kind;

typedef struct bs_eval_result {
    bs_eval_kind kind;
    const char *value; // BS_EVAL_VALUE: the last value, printed; else "". Lasts as errors do.
    uint32_t actor;    // BS_EVAL_RUNNING: the emitter that goes on with the next tick.
} bs_eval_result;

// Loads the definitions in `text`, then runs its other forms at once, as an emitter at (x, y).
// If those fail, the definitions stay. For snapshots it counts as a load. `result` may be NULL.
BS_API bs_status bs_eval(bs_vm *vm, const char *text, size_t size, double x, double y,
                         bs_eval_result *result);

// ---- What scripts see ----

#define BS_MAX_TARGETS 64
#define BS_MAX_INPUTS 256
#define BS_MAX_NAME_BYTES 255

// A player, moving (vx, vy) units per tick.
typedef struct bs_target {
    double x, y, vx, vy;
} bs_target;

BS_API bs_status bs_set_targets(bs_vm *vm, const bs_target *targets, size_t count);

// An actor whose centre leaves the bounds is culled. A new VM has none.
BS_API bs_status bs_set_bounds(bs_vm *vm, double min_x, double min_y, double max_x, double max_y);
BS_API void bs_clear_bounds(bs_vm *vm);

// A number for `(input 'name default)`.
BS_API bs_status bs_set_input(bs_vm *vm, const char *name, size_t name_size, double value);
BS_API bs_status bs_clear_input(bs_vm *vm, const char *name, size_t name_size);

// The clock of `(beat)` and `(wait-beat n)`. Without one, they count 120 a minute from tick 0.
BS_API bs_status bs_set_beat(bs_vm *vm, double beats_per_minute, double start_tick);
BS_API void bs_clear_beat(bs_vm *vm);

// ---- Ticking ----

// Runs the tasks that are due, moves every actor, and culls. An error in a script is an event, not
// a failure: this returns BS_ERROR only when memory ran out.
BS_API bs_status bs_tick(bs_vm *vm);
BS_API uint64_t bs_tick_count(const bs_vm *vm);

// True once memory has run out part of the way through a change. The state is then not the one
// that peers have, so the VM refuses to tick, load or save until a restore succeeds.
BS_API bool bs_out_of_memory(const bs_vm *vm);

// ---- Views ----

enum {
    BS_FLAG_HOST = 1,     // An enemy or an emitter, made by bs_spawn or `spawn`.
    BS_FLAG_SCRIPTED = 2, // The actor has a task.
    BS_FLAG_CAN_HIT = 4,
    BS_FLAG_CANCELLABLE = 8
};

// Shots and enemies as parallel arrays, in spawn order.
typedef struct bs_bullet_view {
    size_t count;
    const uint32_t *ids;
    const float *x, *y;
    const float *heading; // In [0, 360).
    const float *speed;
    const uint32_t *age;
    const uint16_t *kind; // For bs_symbol_name.
    const uint8_t *flags;
    const uint16_t *delay; // Ticks until it starts to move and can hit.
    const uint64_t *tags;  // Bits, for bs_tag_name.
    const float *vx, *vy;  // The velocity that heading and speed give.
} bs_bullet_view;

enum { BS_LASER_WARN, BS_LASER_ACTIVE, BS_LASER_FADE };

// Lasers as parallel arrays, in spawn order. Laser i is the `points_len[i]` x, y pairs from pair
// `points_start[i]`: origin then tip if it is straight, and up to 257 from tail to head if curvy.
typedef struct bs_laser_view {
    size_t count;
    const uint32_t *ids;
    const uint16_t *kind;
    const float *width;
    const uint8_t *phase;
    const float *progress; // From 0 to 1 through the phase.
    const uint8_t *flags;
    const uint64_t *tags;
    const uint32_t *points_start, *points_len;
    const float *points;
    size_t point_count;
} bs_laser_view;

// Taking one view leaves the others valid.
BS_API bs_bullet_view bs_bullets(bs_vm *vm);
BS_API bs_laser_view bs_lasers(bs_vm *vm);

// Most ticks of a rollback are never drawn. With lazy compaction, which clones inherit, a tick may
// leave its dead rows for bs_bullets, a clone, a snapshot or a hash to remove. No hash changes.
BS_API void bs_set_lazy_compaction(bs_vm *vm, bool on);

// A view for testing hits, which removes no rows and so is valid only until one of those calls.
// `age` is NULL. Test each row for the flag that you need: a dead row has none, and its other
// columns mean nothing.
BS_API bs_bullet_view bs_uncompacted_bullets(bs_vm *vm);

// The name of a kind or of an emit, or NULL. Numbers are small, and they and their strings last as
// long as the VM, through loads and restores. Another VM has other numbers: save names instead.
BS_API const char *bs_symbol_name(const bs_vm *vm, uint32_t symbol);

// Tags get their bits in order of first use, so a restore may change them.
BS_API size_t bs_tag_count(const bs_vm *vm);
BS_API const char *bs_tag_name(const bs_vm *vm, size_t bit);

// ---- Events ----

typedef enum bs_event_type {
    BS_EVENT_SPAWNED,
    BS_EVENT_DESPAWNED,
    BS_EVENT_CANCELLED, // Takes the place of BS_EVENT_DESPAWNED.
    BS_EVENT_EMIT,
    BS_EVENT_ERROR
} bs_event_type;

typedef enum bs_despawn_reason {
    BS_DESPAWN_CULLED,   // The actor left the bounds, or the range of a float.
    BS_DESPAWN_VANISHED, // By `(vanish)`.
    BS_DESPAWN_KILLED,   // By bs_kill.
    BS_DESPAWN_FINISHED, // An enemy's script ended or failed, or a laser faded out.
    BS_DESPAWN_EXPIRED   // A shot's `:life` ran out.
} bs_despawn_reason;

typedef struct bs_event {
    uint8_t type;   // A bs_event_type.
    uint8_t reason; // Despawned: a bs_despawn_reason.
    uint8_t flags;  // The actor's BS_FLAG_ bits.
    bool has_value; // Emit: the script gave `value`.
    uint32_t id;    // The actor, and where it was.
    float x, y;
    uint32_t symbol;    // Emit: the name. Otherwise the actor's kind.
    uint32_t line, col; // Error: as in bs_error, and so are the three strings. Else 0 and NULL.
    double value;
    const char *message, *file, *text;
} bs_event;

typedef struct bs_event_view {
    size_t count;
    const bs_event *events; // Oldest first.
    uint64_t dropped;       // How many were lost to the limit since the last clear.
} bs_event_view;

// Events pile up until they are cleared, and are not part of the state.
BS_API bs_event_view bs_events(const bs_vm *vm);
BS_API void bs_clear_events(bs_vm *vm);

// A new VM has spawn events off and despawn events on.
BS_API void bs_set_spawn_events(bs_vm *vm, bool on);
BS_API void bs_set_despawn_events(bs_vm *vm, bool on);

// ---- Snapshots ----

// A snapshot is the whole state, with a version and a checksum. Writing one allocates nothing, and
// returns its size, or 0 if `capacity` is too small.
BS_API size_t bs_snapshot_size(bs_vm *vm);
BS_API size_t bs_write_snapshot(bs_vm *vm, uint8_t *bytes, size_t capacity);

// Restores on any platform, into a VM whose loads start with those that the snapshot had. Later
// loads are set aside: loading them again, or restoring a snapshot that had them, brings them back.
// The bytes are untrusted, and a failed restore changes nothing. Success empties the event queue.
BS_API bs_status bs_restore(bs_vm *vm, const uint8_t *bytes, size_t size);

// XXH3 of the bytes of bs_write_state. Equal states have equal hashes, however they were reached.
BS_API uint64_t bs_state_hash(bs_vm *vm);

// Changes whenever the same sources and calls would give other bytes. Store it with replays.
BS_API uint32_t bs_sim_version(void);

// The bare state, for a game that puts it inside its own. As snprintf does, this returns the size
// whether or not `capacity` was enough, so (NULL, 0) measures. The size is 0 after
// bs_out_of_memory.
BS_API size_t bs_write_state(bs_vm *vm, uint8_t *bytes, size_t capacity);

// As bs_restore, for exactly the bytes of bs_write_state. With no checksum to catch it, a change
// that leaves them a possible state is restored faithfully; any other is refused.
BS_API bs_status bs_read_state(bs_vm *vm, const uint8_t *bytes, size_t size);

typedef enum bs_field_type {
    BS_FIELD_U8,
    BS_FIELD_U16,
    BS_FIELD_U32,
    BS_FIELD_U64,
    BS_FIELD_I32,
    BS_FIELD_I64,
    BS_FIELD_F32,
    BS_FIELD_F64
} bs_field_type;

// `count` little-endian values that lie back to back at `offset` in the bare state. Call them
// `section.name` if `scalar`, else `section[id 881].name` by `ids`, else `section[3].name`,
// counting from `first_row`. No two values of a state have the same name. The sections are program,
// world, random, targets, inputs, tags, globals, bullets, lasers, ghosts (dead actors whose
// `on-death` handlers are running), tasks, heap and names.
typedef struct bs_field {
    const char *section, *name;
    bs_field_type type;
    size_t offset, count;
    bool scalar;
    const uint32_t *ids;
    uint32_t first_row;
    const char *text; // Optional, when `count` is 1: the value as a script would write it.
} bs_field;

// The field and all that it points to are valid during the call only.
typedef void bs_field_visitor(void *context, const bs_field *field);

// Names every byte that bs_write_state would write now, in order.
BS_API void bs_describe_state(bs_vm *vm, bs_field_visitor *visit, void *context);

// ---- A host's own builtins ----

// A call in progress. A builtin reads its arguments from it and leaves its result in it; it may
// call no function on the VM that is running it. A builtin must give the same result on every peer.
typedef struct bs_call bs_call;

// `parameters` lists required names, then optional ones as `(name default)`, then keywords with
// their defaults: "x (scale 1) :kind 'orb :actor (self)". A default that is not a literal only
// documents: the argument arrives as nil. Arguments are numbered in this order, from 0.
typedef struct bs_builtin {
    const char *name;
    const char *parameters;
    const char *help;
    void (*function)(bs_call *call);
} bs_builtin;

// Adds builtins for later loads. The table is not copied: it must outlive the VM and its clones.
BS_API bs_status bs_add_builtins(bs_vm *vm, const bs_builtin *rows, size_t count);

// The pointer that builtins get from bs_call_user. Give each clone its own.
BS_API void bs_set_user(bs_vm *vm, void *user);
BS_API void *bs_call_user(const bs_call *call);

// The id of the actor whose script is calling, or 0 during a load.
BS_API uint32_t bs_call_actor(const bs_call *call);

// An argument of the wrong type fails the call, and reads as 0 or "".
BS_API bool bs_arg_is_nil(const bs_call *call, size_t index);
BS_API bool bs_arg_bool(const bs_call *call, size_t index);
BS_API double bs_arg_number(bs_call *call, size_t index);
BS_API const char *bs_arg_name(bs_call *call, size_t index); // A symbol or a string.
BS_API uint32_t bs_arg_actor(bs_call *call, size_t index);   // An id; nil is the caller's.

// The result is nil unless one of these is called. A number that is not finite fails the call.
BS_API void bs_return_number(bs_call *call, double number);
BS_API void bs_return_bool(bs_call *call, bool truth);

// Ends the calling task with an error once the builtin returns. The first failure is the one kept.
BS_API void bs_call_fail(bs_call *call, const char *message);

// ---- Mathematics ----

// The functions that scripts use, in degrees. Unlike libm's, they give the same bits everywhere, in
// the default rounding mode. bs_atan2 is in (-180, 180], and 0 for (0, 0).
BS_API double bs_sin(double degrees);
BS_API double bs_cos(double degrees);
BS_API double bs_atan2(double y, double x);
BS_API double bs_pow(double base, double exponent);

// ---- Formatting source ----

typedef struct bs_formatted {
    char *text; // NUL-terminated, or NULL on failure.
    size_t size;
    uint32_t line, col; // On failure: where the source cannot be read, and why.
    char message[160];
} bs_formatted;

// Lays a source out in `width` columns (0 for the default), and keeps its comments. Lines end in
// CRLF if the first one does, and otherwise in LF.
BS_API bs_status bs_format(const char *text, size_t size, uint32_t width, bs_formatted *result);
BS_API void bs_formatted_free(bs_formatted *result);

#endif
