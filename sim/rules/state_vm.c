// Ends a game's state with that of a pattern VM.
#include "bs.h"
#include "volley/state.h"

typedef struct relay {
    volley_visit *visit;
    void *visitor;
} relay;

static size_t save(void *vm, uint8_t *bytes, size_t capacity) {
    return bs_write_state(vm, bytes, capacity);
}

static bool restore(void *vm, const uint8_t *bytes, size_t size, volley_error *error) {
    if (bs_read_state(vm, bytes, size) == BS_OK) return true;
    size_t count;
    const bs_error *errors = bs_errors(vm, &count);
    return volley_fail(error, "%s", count > 0 ? errors->message : "there is no state");
}

// The two lists of types are in the same order.
static void pass_on(void *context, const bs_field *f) {
    const relay *to = context;
    to->visit(to->visitor, &(volley_field){f->section, f->name, (volley_type)f->type, f->offset,
                                           f->count, f->scalar, f->ids, f->first_row, f->text});
}

static void describe(void *vm, volley_visit *visit, void *visitor) {
    bs_describe_state(vm, pass_on, &(relay){visit, visitor});
}

void volley_state_vm(volley_state *state, struct bs_vm *vm) {
    static const volley_state_part PART = {save, restore, describe};
    volley_state_embed(state, &PART, vm);
}
