// Writes values as a script would.
#include "sim/vm/vm.h"

#include <math.h>
#include <stdio.h>

enum { PRINT_DEPTH_MAX = 6, PRINT_CELLS_MAX = 100 };

// Takes the digits from printf, without the decimal point that it takes from the locale.
static void print_digits(char *text, size_t capacity, double number, int digits) {
    char raw[48];
    snprintf(raw, sizeof raw, "%.*g", digits, number);
    size_t size = 0;
    for (const char *c = raw; *c && size + 1 < capacity; c++) {
        bool plain = strchr("0123456789+-e", *c) != NULL;
        if (plain || text[size - 1] != '.') text[size++] = (char)(plain ? *c : '.');
    }
    text[size] = '\0';
}

// The fewest digits, from 15, that read back as the same number.
static void print_number(line_buffer *out, double number) {
    char text[48] = "";
    double back = NAN;
    for (int digits = 15; digits <= 17 && back != number; digits++) {
        print_digits(text, sizeof text, number, digits);
        bs_read_number(text, strlen(text), &back);
    }
    line_add(out, "%s", text);
}

static void print_string(line_buffer *out, const char *text) {
    line_add(out, "\"");
    while (*text && out->size + 1 < out->capacity) {
        int plain = (int)strcspn(text, "\"\\\n\t");
        line_add(out, "%.*s", plain, text);
        text += plain;
        if (!*text) break;
        char escaped = *text;
        if (escaped == '\n') escaped = 'n';
        if (escaped == '\t') escaped = 't';
        line_add(out, "\\%c", escaped);
        text++;
    }
    line_add(out, "\"");
}

static void print(const bs_vm *vm, line_buffer *out, value v, int depth);

static void print_object(const bs_vm *vm, line_buffer *out, const object *o, int depth) {
    bool named = o->kind == OBJECT_STRUCT;
    line_add(out, named ? "(" : "[");
    for (uint32_t i = 0; i < o->count && out->size + 1 < out->capacity; i++) {
        if (i > 0) line_add(out, " ");
        if (i == PRINT_CELLS_MAX || depth == PRINT_DEPTH_MAX) {
            line_add(out, "...");
            break;
        }
        if (named && (i == 0 || i % 2 == 1) && value_is(o->cells[i], TAG_SYMBOL)) {
            line_add(out, "%s%s", i ? ":" : "",
                     program_symbol_text(&vm->program, value_index(o->cells[i])));
        } else {
            print(vm, out, o->cells[i], depth + 1);
        }
    }
    line_add(out, named ? ")" : "]");
}

static void print(const bs_vm *vm, line_buffer *out, value v, int depth) {
    static const char *const ATOMS[] = {"nil", "false", "true", "unset"};
    const program *p = &vm->program;
    const object *closure = heap_object(&vm->world, v, OBJECT_CLOSURE);
    if (closure) v = closure->cells[0];
    uint32_t index = value_index(v);
    switch (v >> 48) {
    case TAG_ATOM: line_add(out, "%s", ATOMS[index]); break;
    case TAG_SYMBOL: line_add(out, "'%s", program_symbol_text(p, index)); break;
    case TAG_STRING: print_string(out, program_symbol_text(p, index)); break;
    case TAG_MEMBER: line_add(out, "%s", program_symbol_text(p, index)); break;
    case TAG_FUNCTION: line_add(out, "#<%s>", program_symbol_text(p, index)); break;
    case TAG_LAMBDA: line_add(out, "#<%s>", p->routines[index]->name); break;
    case TAG_OBJECT: print_object(vm, out, vm->world.heap.objects[index], depth); break;
    default: print_number(out, value_number(v));
    }
}

void value_print(const bs_vm *vm, line_buffer *out, value v) {
    print(vm, out, v, 0);
}
