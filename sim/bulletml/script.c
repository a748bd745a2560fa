// Gathers the text of a script, and makes it whole.
#include "sim/bulletml/script.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Paragraphs, each of which calls only later ones. The last holds the variables.
extern const unsigned char helpers_bs[];

void script_add(struct script *script, const char *format, ...) {
    va_list measuring, writing;
    va_start(measuring, format);
    va_copy(writing, measuring);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measuring);
    script->failed |= !bs_memory_reserve(&script->memory, &script->text, &script->capacity,
                                         script->size + size + 1, 1);
    if (!script->failed)
        script->size += (uint32_t)vsnprintf(script->text + script->size, size + 1, format, writing);
    va_end(writing);
    va_end(measuring);
}

void script_add_formula(struct script *script, const struct formula *formula, bool negate) {
    if (formula->kind == FORMULA_NUMBER) {
        script_add(script, " %.15g", negate ? 0 - formula->number : formula->number);
        return;
    }
    if (negate) script_add(script, " (-");
    if (formula->kind == FORMULA_RAND) script_add(script, " (rand)");
    if (formula->kind == FORMULA_RANK) script_add(script, " (rank)");
    if (formula->kind == FORMULA_PARAMETER) script_add(script, " p%.0f", formula->number);
    if (formula->kind == FORMULA_SIGN) {
        script_add(script, " (%c", formula->sign);
        for (const struct formula *operand = formula->first; operand; operand = operand->next)
            script_add_formula(script, operand, false);
        script_add(script, ")");
    }
    if (negate) script_add(script, ")");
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

static bool calls(const struct script *script, const char *name, size_t size) {
    for (const char *at = script->text; !script->failed && (at = strchr(at, '(')) != NULL;)
        if (strncmp(++at, name, size) == 0 && strchr(" )\n", at[size])) return true;
    return false;
}

static void add_helpers(struct script *script) {
    script_add(script, "; ---- What follows makes the above keep BulletML's rules. ----\n\n");
    const char *paragraph = (const char *)helpers_bs;
    for (const char *end; (end = strstr(paragraph, "\n\n")) != NULL; paragraph = end + 2) {
        const char *name = paragraph + strlen("(defn ");
        if (calls(script, name, strcspn(name, " ")))
            script_add(script, "%.*s\n\n", (int)(end - paragraph), paragraph);
    }
    script_add(script, "%s", paragraph);
}

// A document can be within its own limits and still pass one of the language's.
static const char *refusal(bs_vm *vm, const struct script *script, bs_formatted *out) {
    if (script->failed || !vm) return "out of memory";
    if (bs_format(script->text, script->size, 0, out) != BS_OK) return out->message;
    return bs_load(vm, out->text, out->size) == BS_OK ? NULL : bs_errors(vm, NULL)->message;
}

char *script_finish(struct script *script, const char *name, volley_error *error) {
    add_helpers(script);
    bs_formatted out = {0};
    bs_vm *vm = bs_vm_new(0, NULL);
    const char *problem = refusal(vm, script, &out);
    if (problem) {
        volley_fail(error, "%s: too large for a script: %s", name, problem);
        bs_formatted_free(&out);
    }
    bs_vm_free(vm);
    bs_memory_free(&script->memory, script->text, script->capacity);
    return out.text;
}
