// The steps of an import: read the XML, keep what would run, and write that as a script.
#include "sim/bulletml/grammar.h"
#include "sim/bulletml/script.h"
#include "sim/bulletml/translate.h"
#include "sim/bulletml/xml.h"

#include <ctype.h>
#include <string.h>

static bool is_free_name(const char *name) {
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    if (!islower((unsigned char)name[0]) || name[size] || size > TRANSLATE_NAME_BYTES) return false;
    return !script_uses_name(name);
}

static bool read_document(struct document *document, const char *xml, size_t size,
                          const struct bulletml_report *report) {
    if (size > BULLETML_BYTES_MAX)
        return volley_fail(report->error, "%s is larger than %d bytes", report->name,
                           BULLETML_BYTES_MAX);
    if (!xml_read(document, xml, size, report)) return false;
    return grammar_check(document, report);
}

char *bulletml_translate(const char *xml, size_t size, const char *entry,
                         const struct bulletml_report *report) {
    if (entry && !is_free_name(entry)) {
        volley_fail(report->error, "\"%s\" is taken, or is not a name such as pattern-2", entry);
        return NULL;
    }
    struct document document = {0};
    char *script = NULL;
    if (read_document(&document, xml, size, report))
        script = translate_document(&document, entry, report);
    bs_arena_free(&document.arena);
    return script;
}
