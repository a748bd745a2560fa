// What LLVM's lowering of setjmp and longjmp calls. The names and the parameters are LLVM's.
//
// A function that calls setjmp makes its other calls through an import `invoke_*`. After each, it
// looks at __THREW__, and asks whether that buffer is one that it has set. If so, it goes back to
// that setjmp, and otherwise it passes the longjmp on.
#include "clients/cli/sandbox/guest/imports.h"

// NOLINTBEGIN(bugprone-reserved-identifier)

struct jump {
    struct jump *self; // LLVM 14 passes this word, and not the buffer's address, to `testSetjmp`.
    void *invocation;  // Tells one call of the function from any other that is running.
    uint32_t label;    // Which setjmp of that function.
};

struct jump *__THREW__;
int __threwValue;
static uint32_t second_result;

void setTempRet0(uint32_t value) {
    second_result = value;
}

uint32_t getTempRet0(void) {
    return second_result;
}

void emscripten_longjmp(struct jump *jump, int value) {
    __THREW__ = jump;
    __threwValue = value ? value : 1;
    volley_host_unwind();
}

// LLVM 19 calls these two.
void __wasm_setjmp(struct jump *jump, uint32_t label, void *invocation) {
    *jump = (struct jump){jump, invocation, label};
}

uint32_t __wasm_setjmp_test(const struct jump *jump, const void *invocation) {
    return jump->invocation == invocation ? jump->label : 0;
}

// LLVM 14 calls these two. It allocates a table for each call, whose address is all that is used.
void *saveSetjmp(struct jump *jump, uint32_t label, void *table, uint32_t table_size) {
    __wasm_setjmp(jump, label, table);
    setTempRet0(table_size);
    return table;
}

uint32_t testSetjmp(const struct jump *jump, const void *table, uint32_t table_size) {
    (void)table_size;
    return __wasm_setjmp_test(jump, table);
}

// NOLINTEND(bugprone-reserved-identifier)
