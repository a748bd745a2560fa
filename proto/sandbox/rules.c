// A sandboxed game as a `volley_rules`.
//
// A trap in one of the timeline's calls is a state like any other. The call is undone, the trap is
// written to the header, and from then on steps do nothing and the result is VOLLEY_ABANDONED. So a
// trap is hashed, rolled back and replayed by the code that does so for every other tick.
#include "proto/sandbox/declarations.h"

#include "proto/sandbox/words.h"
#include "proto/wire/text.h"

#include <stdlib.h>

enum { PACK_ARGUMENTS_MAX = 1 + 2 * VOLLEY_PACK_FILES_MAX };

// These are written by `sandbox_open`, and only read afterwards.
static struct program program;
static struct declarations declarations;
static volley_rules rules;

struct content {
    struct sandbox_image image;
    struct buffer output; // What loading printed, which each match then shows.
};

// ---- Calls ----

static bool has_entry(enum sandbox_entry entry) {
    return program.entries[entry] >= 0;
}

static struct span span_of_text(const char *text) {
    return (struct span){text, strlen(text)};
}

static size_t list_pack(const volley_pack *pack, struct span arguments[PACK_ARGUMENTS_MAX]) {
    size_t count = 0;
    arguments[count++] = span_of_text(pack->name);
    for (size_t i = 0; i < pack->file_count && i < VOLLEY_PACK_FILES_MAX; i++) {
        arguments[count++] = span_of_text(pack->files[i].name);
        arguments[count++] = (struct span){pack->files[i].bytes, pack->files[i].size};
    }
    return count;
}

// Calls an entry that may refuse, and gives its reason or its trap as the error.
static bool call_fallible_entry(struct sandbox_machine *machine, enum sandbox_entry entry,
                                enum budget budget, struct call *call, volley_error *error) {
    if (!machine_call(machine, program.entries[entry], budget, call))
        return trap_fail(&program, &call->trap, error);
    if ((uint32_t)call->slots[0]) return true;
    const struct span why =
        call->reply.size ? call->reply : span_of_text("the game gives no reason");
    volley_fail(error, "%.*s", (int)why.size, (const char *)why.bytes);
    if (error) text_mend(error->message);
    return false;
}

// Readies a call that takes the game first. Returns false if the game has ended in a trap.
static bool prepare_call(struct sandbox_machine *machine, struct call *call) {
    machine_undo(machine);
    call->slots[0] = front_end_address(machine);
    call->trap = trap_in_state(machine);
    return call->trap.frame_count == 0;
}

// Makes what an entry wrote part of the state, or else its trap. Returns false when out of memory.
static bool commit_or_store_trap(struct sandbox_machine *machine, enum sandbox_entry entry,
                                 struct call *call) {
    if (call->trap.frame_count > 0) machine_undo(machine);
    if (!machine_commit(machine))
        call->trap = trap_of_export(&program, program.entries[entry], CAUSE_STATE);
    if (call->trap.frame_count > 0) {
        trap_store(machine, &call->trap);
        machine_commit(machine);
    }
    return !machine->is_out_of_memory;
}

// Calls an entry whose result is 0 when the game is out of memory, and makes that a trap.
static void require_entry(struct sandbox_machine *machine, enum sandbox_entry entry,
                          struct call *call) {
    if (machine_call(machine, program.entries[entry], BUDGET_STEP, call) &&
        !(uint32_t)call->slots[0])
        call->trap = trap_of_export(&program, program.entries[entry], CAUSE_OUT_OF_MEMORY);
}

// Calls an entry that only reads the game, and undoes what it wrote. Returns whether it returned. A
// game that has trapped is as it was before that, and can still be read.
static bool query(const void *game, enum sandbox_entry entry, struct call *call) {
    struct sandbox_machine *machine = (struct sandbox_machine *)game;
    prepare_call(machine, call);
    if (!has_entry(entry) || !call->slots[0]) return false;
    const enum budget budget = entry == ENTRY_WRITE_SAVE ? BUDGET_STEP : BUDGET_QUERY;
    bool returned = machine_call(machine, program.entries[entry], budget, call);
    machine_undo(machine);
    return returned;
}

// Calls an entry that changes the game, and cannot refuse.
static void call_or_store_trap(struct sandbox_machine *machine, enum sandbox_entry entry,
                               struct call *call) {
    if (!prepare_call(machine, call)) return;
    machine_call(machine, program.entries[entry], BUDGET_STEP, call);
    commit_or_store_trap(machine, entry, call);
}

// Calls an entry that either changes the game or refuses, and then leaves it as it was.
static bool call_and_commit(struct sandbox_machine *machine, enum sandbox_entry entry,
                            struct call *call, volley_error *error) {
    if (!prepare_call(machine, call)) return true;
    const enum budget budget = entry == ENTRY_RELOAD ? BUDGET_LOAD : BUDGET_STEP;
    if (!call_fallible_entry(machine, entry, budget, call, error)) {
        machine_undo(machine);
        return false;
    }
    if (machine_commit(machine))
        return !machine->is_out_of_memory || volley_fail(error, "out of memory");
    const struct trap too_large = trap_of_export(&program, program.entries[entry], CAUSE_STATE);
    return trap_fail(&program, &too_large, error);
}

// ---- Before a game ----

// A machine that has run the game's constructors, and nothing else.
static struct sandbox_machine *open_initialized(volley_error *error) {
    struct sandbox_machine *machine = machine_open(&program, NULL);
    struct call call = {0};
    if (!machine) {
        volley_fail(error, "out of memory");
    } else if (has_entry(ENTRY_INITIALIZE) &&
               !machine_call(machine, program.entries[ENTRY_INITIALIZE], BUDGET_LOAD, &call)) {
        trap_fail(&program, &call.trap, error);
        machine_close(machine);
        return NULL;
    }
    return machine;
}

static void *load(const volley_pack *pack, volley_error *error) {
    struct span arguments[PACK_ARGUMENTS_MAX];
    struct call call = {.arguments = arguments, .argument_count = list_pack(pack, arguments)};
    struct sandbox_machine *machine = open_initialized(error);
    struct content *content = NULL;
    if (machine && (!has_entry(ENTRY_LOAD) ||
                    call_fallible_entry(machine, ENTRY_LOAD, BUDGET_LOAD, &call, error))) {
        content = calloc(1, sizeof *content);
        if (content && machine_make_image(machine, &content->image)) {
            buffer_assign(&content->output, machine->output.bytes, machine->output.size);
        } else {
            volley_fail(error, "out of memory");
            free(content);
            content = NULL;
        }
    }
    machine_close(machine);
    return content;
}

static void unload(void *loaded) {
    struct content *content = loaded;
    program.engine->image_close(&content->image);
    buffer_free(&content->output);
    free(content);
}

static bool check(const void *content, const volley_pack *pack, volley_error *error) {
    struct span arguments[PACK_ARGUMENTS_MAX];
    struct call call = {.arguments = arguments, .argument_count = list_pack(pack, arguments)};
    struct sandbox_machine *machine =
        machine_open(&program, &((const struct content *)content)->image);
    if (!machine) return volley_fail(error, "out of memory");
    bool good = call_fallible_entry(machine, ENTRY_CHECK, BUDGET_LOAD, &call, error);
    machine_close(machine);
    return good;
}

static void gather(volley_ask *ask, void *folder) {
    struct call call = {.ask = ask, .context = folder};
    struct sandbox_machine *machine = open_initialized(NULL);
    if (machine) machine_call(machine, program.entries[ENTRY_GATHER], BUDGET_LOAD, &call);
    machine_close(machine);
}

// ---- The timeline's calls ----

static void *create_for_match(const void *loaded, uint64_t seed, uint32_t seats, bool is_watched) {
    const struct content *content = loaded;
    struct sandbox_machine *machine = machine_open(&program, &content->image);
    if (!machine) return NULL;
    buffer_assign(&machine->output, content->output.bytes, content->output.size);
    machine_set_header(machine, HEADER_RANDOM, 8, seed);
    machine->is_watched = is_watched && has_entry(ENTRY_RELOAD) && has_entry(ENTRY_FAILURE);
    struct call call = {.slots = {seats}};
    const bool is_told = !has_entry(ENTRY_SEATS) ||
                         machine_call(machine, program.entries[ENTRY_SEATS], BUDGET_STEP, &call);
    call.slots[0] = is_told ? seed : 0;
    if (is_told) require_entry(machine, ENTRY_CREATE, &call);
    machine_set_header(machine, HEADER_GAME, 4, call.slots[0]);
    if (commit_or_store_trap(machine, ENTRY_CREATE, &call)) return machine;
    machine_close(machine);
    return NULL;
}

static void *create(const void *loaded, uint64_t seed) {
    return create_for_match(loaded, seed, VOLLEY_SEATS, false);
}

static void destroy(void *game) {
    machine_close(game);
}

static bool configure(void *game, const char *settings, volley_error *error) {
    const struct span argument = span_of_text(settings);
    return call_and_commit(game, ENTRY_CONFIGURE,
                           &(struct call){.arguments = &argument, .argument_count = 1}, error);
}

// The pack's code is in the state that is about to be restored.
static bool reload(void *game, const volley_pack *pack, bool restoring, volley_error *error) {
    struct span arguments[PACK_ARGUMENTS_MAX];
    struct call call = {.arguments = arguments, .argument_count = list_pack(pack, arguments)};
    return restoring || call_and_commit(game, ENTRY_RELOAD, &call, error);
}

static void join(void *game, int seat, const volley_player *player) {
    const struct span arguments[] = {span_of_text(player->name), span_of_text(player->data)};
    struct call call = {.slots = {0, (uint64_t)seat}, .arguments = arguments, .argument_count = 2};
    call_or_store_trap(game, ENTRY_JOIN, &call);
}

static void command(void *game, int seat, const uint8_t *bytes, size_t size) {
    const struct span argument = {bytes, size};
    struct call call = {.slots = {0, (uint64_t)seat}, .arguments = &argument, .argument_count = 1};
    call_or_store_trap(game, ENTRY_COMMAND, &call);
}

static bool read_save(void *game, const uint8_t *bytes, size_t size, volley_error *error) {
    const struct span argument = {bytes, size};
    return call_and_commit(game, ENTRY_READ_SAVE,
                           &(struct call){.arguments = &argument, .argument_count = 1}, error);
}

// Listeners hear of a step only once it is over, so they may call into the game.
static void deliver_events(const struct sandbox_machine *machine, const volley_step *tick) {
    const struct buffer *events = &machine->events, *warnings = &machine->warnings;
    for (size_t at = 0; at < events->size; at += sizeof(volley_event))
        tick->emit(tick->listener, (const volley_event *)(const void *)(events->bytes + at));
    for (size_t at = 0; at < warnings->size; at += strlen((const char *)warnings->bytes + at) + 1)
        tick->warn(tick->listener, (const char *)warnings->bytes + at);
}

static bool step(void *game, const volley_step *tick) {
    struct sandbox_machine *machine = game;
    uint8_t presence[VOLLEY_SEATS_MAX];
    struct span arguments[1 + VOLLEY_SEATS_MAX] = {{presence, (size_t)tick->seats}};
    for (int seat = 0; seat < tick->seats; seat++) {
        presence[seat] = (uint8_t)tick->presence[seat];
        arguments[1 + seat] = (struct span){tick->input[seat], rules.input_size};
    }
    struct call call = {.arguments = arguments,
                        .argument_count = 1 + (size_t)tick->seats,
                        .events = tick->emit ? &machine->events : NULL,
                        .warnings = tick->warn ? &machine->warnings : NULL};
    if (!prepare_call(machine, &call)) return !machine->is_out_of_memory;
    machine->events.size = machine->warnings.size = 0;
    machine_set_header(machine, HEADER_STEPS, 8, machine_header(machine, HEADER_STEPS, 8) + 1);
    require_entry(machine, ENTRY_STEP, &call);
    if (!commit_or_store_trap(machine, ENTRY_STEP, &call)) return false;
    if (call.trap.frame_count > 0) machine->events.size = 0;
    deliver_events(machine, tick);
    return true;
}

// ---- Queries ----

// Copies as many whole values as the game has replied with.
static void take_reply(const struct call *call, void *values, size_t count, size_t width) {
    size_t replied = call->reply.size / width;
    if (replied > 0)
        copy_little(values, call->reply.bytes, replied < count ? replied : count, width);
}

// What `volley_result` has returned, as the match takes it.
static uint32_t outcome_of(const struct sandbox_machine *machine, const struct call *call) {
    const uint32_t outcome = (uint32_t)call->slots[0];
    return outcome == VOLLEY_ABANDONED && machine->is_watched ? VOLLEY_RUNNING : outcome;
}

static volley_result result(const void *game) {
    struct call call = {0};
    uint64_t scores[1 + VOLLEY_SEATS_MAX] = {0};
    bool returned = query(game, ENTRY_RESULT, &call);
    if (returned) take_reply(&call, scores, 1 + VOLLEY_SEATS_MAX, sizeof *scores);
    volley_result reported = {returned ? outcome_of(game, &call) : VOLLEY_RUNNING, scores[0]};
    memcpy(reported.score, scores + 1, sizeof reported.score);
    if (call.trap.frame_count > 0) reported.outcome = VOLLEY_ABANDONED;
    return reported;
}

// A game whose own result is VOLLEY_ABANDONED may export the address of a text that says why.
static bool read_failure(void *game, volley_error *why) {
    struct call call = {0};
    if (!query(game, ENTRY_FAILURE, &call)) return false;
    volley_error text = {""};
    const uint8_t *bytes = machine_view(game, (uint32_t)call.slots[0], sizeof text.message - 1);
    if (!bytes) return false;
    memcpy(text.message, bytes, sizeof text.message - 1);
    text_mend(text.message);
    return !volley_fail(why, "%s", text.message);
}

static bool trapped(void *game, volley_error *why) {
    struct call call = {0};
    if (prepare_call(game, &call) && query(game, ENTRY_RESULT, &call))
        return outcome_of(game, &call) == VOLLEY_ABANDONED && read_failure(game, why);
    if (call.trap.frame_count > 0) trap_fail(&program, &call.trap, why);
    return call.trap.frame_count > 0;
}

static bool position(const void *game, int seat, float *x, float *y) {
    struct call call = {.slots = {0, (uint64_t)seat}};
    if (!query(game, ENTRY_POSITION, &call) || !(uint32_t)call.slots[0]) return false;
    float place[2] = {0};
    take_reply(&call, place, 2, sizeof *place);
    *x = place[0];
    *y = place[1];
    return true;
}

static void bot(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    const struct span last = {input, rules.input_size};
    struct call call = {{0, (uint64_t)seat, seed, tick}, &last, 1};
    if (query(game, ENTRY_BOT, &call)) take_reply(&call, input, rules.input_size, 1);
}

static size_t bot_command(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *bytes) {
    struct call call = {{0, (uint64_t)seat, seed, tick}};
    if (!query(game, ENTRY_BOT_COMMAND, &call)) return 0;
    take_reply(&call, bytes, VOLLEY_COMMAND_MAX, 1);
    return call.reply.size;
}

static size_t write_save(const void *game, uint8_t *bytes, size_t capacity) {
    struct call call = {.takes_long_reply = true};
    if (!query(game, ENTRY_WRITE_SAVE, &call)) return has_entry(ENTRY_WRITE_SAVE) ? SIZE_MAX : 0;
    if (call.reply.size <= capacity) take_reply(&call, bytes, capacity, 1);
    return call.reply.size;
}

static bool try_stats(const void *game, volley_stat *add, void *context, volley_error *error) {
    struct call call = {.add_stat = add, .context = context};
    if (query(game, ENTRY_STATS, &call) || !has_entry(ENTRY_STATS) || call.trap.frame_count == 0)
        return true;
    return trap_fail(&program, &call.trap, error);
}

static void stats(const void *game, volley_stat *add, void *context) {
    try_stats(game, add, context, NULL);
}

// ---- States ----

static volley_checkpoint *state_of(void *game) {
    return ((struct sandbox_machine *)game)->state;
}

static size_t save(void *game, uint8_t *bytes, size_t capacity) {
    return saved_blocks_write(state_of(game), bytes, capacity);
}

static bool restore(void *game, const uint8_t *bytes, size_t size, volley_error *error) {
    return machine_restore(game, bytes, size, error);
}

static uint64_t hash(void *game) {
    return checkpoint_hash(state_of(game));
}

static volley_checkpoint *take_checkpoint(void *game) {
    return checkpoint_retain(state_of(game));
}

static void rewind_to(void *game, volley_checkpoint *checkpoint) {
    machine_rewind(game, checkpoint);
}

static void take_output(void *game, void (*print)(void *context, const char *line), void *context) {
    machine_take_output(game, print, context);
}

static const struct volley_sandbox SANDBOX = {
    .hash = hash,
    .hash_saved = saved_blocks_hash,
    .checkpoint = take_checkpoint,
    .rewind = rewind_to,
    .hash_checkpoint = checkpoint_hash,
    .save_checkpoint = saved_blocks_write,
    .release = checkpoint_release,
    .describe_sections = machine_describe_sections,
    .trapped = trapped,
    .take_output = take_output,
    .stats = try_stats,
    .address = front_end_address,
    .call = front_end_call,
    .read = front_end_read,
    .write = front_end_write,
    .create = create_for_match,
};

// ---- Opening ----

static bool require_export(enum sandbox_entry entry, const char *name, volley_error *error) {
    return has_entry(entry) || volley_fail(error, "the game has no `%s`", name);
}

static bool read_declarations(volley_error *error) {
    if (!require_export(ENTRY_DECLARE, "volley_declare", error)) return false;
    struct sandbox_machine *machine = open_initialized(error);
    if (!machine) return false;
    struct call call = {.declarations = &declarations.record};
    bool returned = machine_call(machine, program.entries[ENTRY_DECLARE], BUDGET_LOAD, &call);
    machine_close(machine);
    if (!returned) return trap_fail(&program, &call.trap, error);
    return declarations_read(&declarations, &program, &rules, error) &&
           require_export(ENTRY_CREATE, "create", error) &&
           require_export(ENTRY_STEP, "step", error);
}

const volley_rules *sandbox_open(const struct sandbox_engine *engine, const uint8_t *manifest,
                                 size_t size, volley_error *error) {
    sandbox_close();
    program.engine = engine;
    struct wire wire = wire_reader(manifest, size);
    wire_manifest(&wire, &program.manifest);
    if (!wire_done(&wire)) {
        volley_fail(error, "the wasm is damaged, or a newer Volley made it");
        return NULL;
    }
#define X(id, name, signature) \
    program.entries[ENTRY_##id] = manifest_find_export(&program.manifest, name);
    SANDBOX_ENTRIES(X)
#undef X

    rules = (volley_rules){.abi = VOLLEY_RULES_ABI,
                           .version = manifest_version(&program.manifest),
                           .load = load,
                           .unload = unload,
                           .create = create,
                           .destroy = destroy,
                           .step = step,
                           .save = save,
                           .restore = restore,
                           .describe = machine_describe,
                           .result = result,
                           .sandbox = &SANDBOX};
    if (!read_declarations(error)) return NULL;
    if (has_entry(ENTRY_CHECK)) rules.check = check;
    if (has_entry(ENTRY_GATHER)) rules.gather = gather;
    if (has_entry(ENTRY_CONFIGURE)) rules.configure = configure;
    if (has_entry(ENTRY_JOIN)) rules.join = join;
    if (has_entry(ENTRY_RELOAD)) rules.reload = reload;
    if (has_entry(ENTRY_POSITION)) rules.position = position;
    if (has_entry(ENTRY_BOT)) rules.bot = bot;
    if (has_entry(ENTRY_STATS)) rules.stats = stats;
    if (has_entry(ENTRY_COMMAND)) rules.command = command;
    if (has_entry(ENTRY_BOT_COMMAND)) rules.bot_command = bot_command;
    if (has_entry(ENTRY_WRITE_SAVE)) rules.write_save = write_save;
    if (has_entry(ENTRY_READ_SAVE)) rules.read_save = read_save;
    return &rules;
}

void sandbox_close(void) {
    manifest_free(&program.manifest);
    declarations_free(&declarations);
    program = (struct program){0};
}
