// The place of a fault, in words. Each sentence says what an experiment showed, and no more.
#include "clients/cli/desync/place_text.h"

#include <assert.h>

// ---- Memory ----

static void add_bytes(struct sentence *text, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) sentence_add(text, " %02x", bytes[i]);
}

static void describe_memory(struct sentence *text, const struct memory_place *place) {
    bool is_pointer = place->result == MEMORY_BEHIND_POINTER;
    sentence_add(text, "%soffset %zu of ", is_pointer ? "somewhere behind the pointer at " : "",
                 place->offset);
    for (size_t i = place->path_length; i > 0; i--)
        sentence_add(text, "the block behind the pointer at offset %zu of ", place->path[i - 1]);
    sentence_add(text, "the game's struct. ");
    if (is_pointer) {
        sentence_add(text, "Taking all that it leads to from a game that never stopped takes the "
                           "difference away, but no few bytes were shown to.");
        return;
    }
    sentence_add(text, "At tick %u a game that never stopped has", place->tick);
    add_bytes(text, place->live, place->size);
    sentence_add(text, " there, and a restored one");
    add_bytes(text, place->restored, place->size);
    if (place->result == MEMORY_CONFIRMED)
        sentence_add(text, ". Copying it across takes the difference away.");
    else
        sentence_add(text, ". Copying it across is not enough: other places are wrong too.");
}

// ---- Statics ----

static void describe_variable(struct sentence *text, const struct static_variable *variable) {
    if (variable->name[0])
        sentence_add(text, "`%s`", variable->name);
    else
        sentence_add(text, "one at address 0x%zx of the stripped file", variable->offset);
    if (variable->source[0]) sentence_add(text, " (%s)", variable->source);
}

static void list_other_statics(struct sentence *text, const struct static_place *place) {
    size_t first = place->confirmed;
    for (size_t i = first; i < place->count; i++) {
        sentence_add(text, i == first ? " Statics that a game also writes: " : ", ");
        describe_variable(text, &place->variables[i]);
    }
    if (first < place->count) sentence_add(text, ".");
}

static void describe_statics(struct sentence *text, const struct static_place *place) {
    if (place->confirmed) {
        sentence_add(text, "the static ");
        describe_variable(text, &place->variables[0]);
        sentence_add(text, ". The difference comes and goes with its value.");
    } else {
        sentence_add(text,
                     "no one static was shown to be the cause. It may be memory that a static "
                     "points to, a thread-local variable, or a library's.");
    }
    list_other_statics(text, place);
}

// ---- Hidden inputs ----

static const struct input_name {
    enum hidden_input input;
    const char *label;
    const char *words; // NULL for a function.
} INPUT_NAMES[] = {
    {INPUT_HEAP_ADDRESSES, "heap-addresses", "the addresses of heap blocks"},
    {INPUT_STACK_ADDRESS, "stack-address", "the address of the stack"},
    {INPUT_MODULE_ADDRESS, "module-address", "the address of the module and its libraries"},
    {INPUT_FRESH_HEAP, "fresh-heap", "the bytes of heap blocks that were never written"},
    {INPUT_FREED_HEAP, "freed-heap", "the bytes of heap blocks that were freed"},
    {INPUT_FRESH_STACK, "fresh-stack", "the bytes of the stack that were never written"},
    {INPUT_TIME, "time"},
    {INPUT_CLOCK, "clock"},
    {INPUT_CLOCK_GETTIME, "clock_gettime"},
    {INPUT_TIMESPEC_GET, "timespec_get"},
    {INPUT_GETTIMEOFDAY, "gettimeofday"},
    {INPUT_RAND, "rand"},
    {INPUT_RANDOM, "random"},
    {INPUT_DRAND48, "drand48"},
    {INPUT_LRAND48, "lrand48"},
    {INPUT_MRAND48, "mrand48"},
    {INPUT_GETRANDOM, "getrandom"},
    {INPUT_GETENTROPY, "getentropy"},
    {INPUT_ARC4RANDOM, "arc4random"},
    {INPUT_ARC4RANDOM_UNIFORM, "arc4random_uniform"},
    {INPUT_GETPID, "getpid"},
};
enum { INPUT_COUNT = sizeof INPUT_NAMES / sizeof *INPUT_NAMES };

const char *place_input_label(enum hidden_input input) {
    size_t index = 0;
    while (index < INPUT_COUNT && INPUT_NAMES[index].input != input) index++;
    assert(index < INPUT_COUNT);
    return INPUT_NAMES[index].label;
}

static void describe_inputs(struct sentence *text, input_set inputs) {
    size_t count = 0;
    for (const struct input_name *name = INPUT_NAMES; name < INPUT_NAMES + INPUT_COUNT; name++) {
        if (!(inputs & name->input)) continue;
        if (count++ > 0) sentence_add(text, "; ");
        if (name->words)
            sentence_add(text, "%s", name->words);
        else
            sentence_add(text, "what `%s` returns", name->label);
    }
    sentence_add(text, ". With all else held still, the state changes with %s.",
                 count > 1 ? "each of these inputs" : "this input");
}

// ---- libm ----

static void describe_math(struct sentence *text, math_set functions) {
    size_t count = 0;
    for (size_t function = 0; function < MATH_FUNCTIONS; function++)
        if (functions >> function & 1)
            sentence_add(text, "%s`%s`", count++ ? ", " : "libm's ", interpose_math_name(function));
    sentence_add(text,
                 ". With some of %s results changed by one in the last place, one side's run of "
                 "the tick gives exactly the other's state.",
                 count > 1 ? "their" : "its");
}

// ---- Any place ----

void place_describe(struct sentence *text, const struct diagnosis *diagnosis) {
    const struct ruling *ruling = &diagnosis->ruling;
    const struct subject *subject = diagnosis->subject;
    if (diagnosis->inputs) {
        describe_inputs(text, diagnosis->inputs);
    } else if (diagnosis->math) {
        describe_math(text, diagnosis->math);
    } else if (diagnosis->memory.result > MEMORY_NOT_FOUND) {
        describe_memory(text, &diagnosis->memory);
    } else if (diagnosis->memory.result == MEMORY_NOT_FOUND) {
        sentence_add(text, "not known: no bytes of the game's memory took the difference away on "
                           "every run.");
    } else if (diagnosis->statics.searched) {
        describe_statics(text, &diagnosis->statics);
    } else if (ruling->experiment == EXPERIMENT_QUERIES && !ruling->is_other_fault) {
        uint32_t round = subject->outcomes[EXPERIMENT_QUERIES].round;
        sentence_add(text, "the rules' `%s`.", trial_query_name(subject->rules, round));
    } else if (!lab_is_isolated() && ruling->explanation->verdict == VERDICT_ROLLBACK) {
        sentence_add(text, "not known: finding the offset is not possible on this platform.");
    } else if (lab_is_isolated() && ruling->experiment == EXPERIMENT_REPEAT &&
               !ruling->is_other_fault) {
        sentence_add(text, "not known: none of the inputs that Volley can vary was shown to make "
                           "the difference.");
    }
}
