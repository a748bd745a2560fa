// Gathers the text of a script, and makes it whole.
#include "sim/bulletml/script.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Paragraphs, each of which calls only later ones. The last holds the variables.
extern const unsigned char helpers_bs[];

void script_add(struct script *s, const char *format, ...) {
    va_list measuring, writing;
    va_start(measuring, format);
    va_copy(writing, measuring);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measuring);
    s->failed |= !bs_memory_reserve(&s->memory, &s->text, &s->capacity, s->size + size + 1, 1);
    if (!s->failed) s->size += (uint32_t)vsnprintf(s->text + s->size, size + 1, format, writing);
    va_end(writing);
    va_end(measuring);
}

void script_add_formula(struct script *s, const struct formula *f, bool negate) {
    if (f->kind == FORMULA_NUMBER) {
        script_add(s, " %.15g", negate ? 0 - f->number : f->number);
        return;
    }
    if (negate) script_add(s, " (-");
    if (f->kind == FORMULA_RAND) script_add(s, " (rand)");
    if (f->kind == FORMULA_RANK) script_add(s, " (rank)");
    if (f->kind == FORMULA_PARAMETER) script_add(s, " p%.0f", f->number);
    if (f->kind == FORMULA_SIGN) {
        script_add(s, " (%c", f->sign);
        for (const struct formula *operand = f->first; operand; operand = operand->next)
            script_add_formula(s, operand, false);
        script_add(s, ")");
    }
    if (negate) script_add(s, ")");
}

bool script_uses_name(const char *name) {
    bs_vm *vm = bs_vm_new(0, NULL);
    bool used = bs_load(vm, (const char *)helpers_bs, BS_NUL_TERMINATED) != BS_OK;
    bs_reference entry;
    for (size_t i = 0; !used && bs_reference_at(vm, i, &entry); i++)
        used = strcmp(entry.name, name) == 0;
    for (size_t i = 0; !used && bs_defined_name(vm, i); i++)
        used = strcmp(bs_defined_name(vm, i), name) == 0;
    bs_vm_free(vm);
    return used;
}

static bool calls(const struct script *s, const char *name, size_t size) {
    for (const char *at = s->text; !s->failed && (at = strchr(at, '(')) != NULL;)
        if (strncmp(++at, name, size) == 0 && strchr(" )\n", at[size])) return true;
    return false;
}

static void add_helpers(struct script *s) {
    script_add(s, "; ---- What follows makes the above keep BulletML's rules. ----\n\n");
    const char *paragraph = (const char *)helpers_bs;
    for (const char *end; (end = strstr(paragraph, "\n\n")) != NULL; paragraph = end + 2) {
        const char *name = paragraph + strlen("(defn ");
        if (calls(s, name, strcspn(name, " ")))
            script_add(s, "%.*s\n\n", (int)(end - paragraph), paragraph);
    }
    script_add(s, "%s", paragraph);
}

// A document can be within its own limits and still pass one of the language's.
static const char *refusal(bs_vm *vm, const struct script *s, bs_formatted *out) {
    if (s->failed || !vm) return "out of memory";
    if (bs_format(s->text, s->size, 0, out) != BS_OK) return out->message;
    return bs_load(vm, out->text, out->size) == BS_OK ? NULL : bs_errors(vm, NULL)->message;
}

char *script_finish(struct script *s, const char *name, volley_error *error) {
    add_helpers(s);
    bs_formatted out = {0};
    bs_vm *vm = bs_vm_new(0, NULL);
    const char *problem = refusal(vm, s, &out);
    if (problem) {
        volley_fail(error, "%s: too large for a script: %s", name, problem);
        bs_formatted_free(&out);
    }
    bs_vm_free(vm);
    bs_memory_free(&s->memory, s->text, s->capacity);
    return out.text;
}
