// Lists bytecode for a person to read.
#include "sim/lang/disassemble.h"

static const struct {
    const char *name, *operands;
} OPCODES[] = {
#define OP(name, operands) {#name, operands},
#include "sim/lang/opcodes.def"
#undef OP
};

static void add_operand(const listing *out, line_buffer *line, const routine *r, char kind,
                        uint32_t operand, uint32_t constants) {
    const program *p = out->program;
    switch (kind) {
    case 'r': line_add(line, " r%u", operand); break;
    case 'j': line_add(line, " -> %u", operand); break;
    case 'n': line_add(line, " %u", operand); break;
    case 'g': line_add(line, " %s", program_symbol_text(p, p->globals[operand])); break;
    case 's': line_add(line, " :%s", program_symbol_text(p, operand)); break;
    case 'b': line_add(line, " %s", p->builtins[operand]->name); break;
    case 'k':
        for (uint32_t i = 0; i < constants; i++) {
            line_add(line, " ");
            out->print(out->printer, line, r->constants[operand + i]);
        }
        break;
    default: break;
    }
}

static void write_line(const listing *out, const line_buffer *line) {
    out->write(out->context, line->text, line->size);
    out->write(out->context, "\n", 1);
}

void disassemble(const listing *out, const routine *r) {
    char text[MESSAGE_BYTES];
    line_buffer line = line_start(text, sizeof text);
    line_add(&line, "%s: %u registers", r->name, r->registers);
    write_line(out, &line);
    for (uint32_t pc = 0; pc < r->code_size; pc++) {
        instruction in = r->code[pc];
        const uint32_t operands[] = {in.a, in.b, in.c};
        const char *kinds = OPCODES[in.op].operands;
        line = line_start(text, sizeof text);
        line_add(&line, "%5u  line %-4u %-12s", pc, r->spans[pc].line, OPCODES[in.op].name);
        for (size_t i = 0; i < 3 && kinds[i]; i++)
            add_operand(out, &line, r, kinds[i], operands[i], in.op == OP_FILL ? in.c : 1);
        write_line(out, &line);
    }
    out->write(out->context, "\n", 1);

    // The library's lambdas may be whole functions of its own, which are listed by their names.
    for (uint32_t i = 0; !r->source->standard && i < r->constant_count; i++)
        if (value_is(r->constants[i], TAG_LAMBDA))
            disassemble(out, out->program->routines[value_index(r->constants[i])]);
}
