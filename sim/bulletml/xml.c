// Reads XML into a document's tree, with expat.
#include "sim/bulletml/xml.h"

#include "sim/bulletml/malformed.h"
#include "sim/rules/utf8.h"

#include <expat.h>
#include <string.h>

static const struct {
    const char *name;
    enum type type;
    uint32_t tags; // On any other element the type means nothing.
} TYPES[] = {
    {"aim", TYPE_AIM, TAGS(DIRECTION)},
    {"absolute", TYPE_ABSOLUTE, VELOCITY_TAGS | AXIS_TAGS},
    {"relative", TYPE_RELATIVE, VELOCITY_TAGS | AXIS_TAGS},
    {"sequence", TYPE_SEQUENCE, VELOCITY_TAGS | AXIS_TAGS},
};

struct reader {
    struct document *document;
    const struct bulletml_report *report;
    XML_Parser parser;
    bool failed;

    struct element *open;  // The innermost element that is being built.
    struct element **link; // Where the next element goes.
    uint32_t depth;        // Of `open`.

    // libbulletml reads an element no further than its first text. This is 1 in the rest of such
    // an element, and more in the children that it has there.
    uint32_t skipping;

    char text[FORMULA_BYTES_MAX + 1];
    size_t text_size;
};

static unsigned long line_of(const struct reader *reader) {
    return (unsigned long)XML_GetCurrentLineNumber64(reader->parser);
}

// Expat may call a handler again after it has been stopped.
static void stop(struct reader *reader) {
    reader->failed = true;
    XML_StopParser(reader->parser, XML_FALSE);
}

static bool holds_formula(const struct element *element) {
    return element->tag >= TAG_WAIT;
}

// ---- Attributes ----

static bool read_type(struct reader *reader, struct element *element, const char *value) {
    const char *tag = TAG_NAMES[element->tag];
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++) {
        if (strcmp(TYPES[i].name, value) != 0) continue;
        if (element_is(element, TYPES[i].tags))
            element->type = TYPES[i].type;
        else
            report_warning(reader->report, element->line,
                           "<%s> has no type \"%s\", so the type is ignored", tag, value);
        return true;
    }
    return report_error(reader->report, element->line,
                        "<%s> has no type \"%s\"; the types are aim, absolute, relative and "
                        "sequence",
                        tag, value);
}

static bool read_label(struct reader *reader, struct element *element, const char *value) {
    struct document *document = reader->document;
    element->label = bs_arena_text(&document->arena, value, strlen(value));
    if (!element->label) return report_error(reader->report, element->line, "out of memory");
    if (!element_is(element, DEFINITION_TAGS)) return true;
    if (document->label_count == DOCUMENT_LABELS_MAX)
        return report_error(reader->report, element->line, "there are more than %d labels",
                            DOCUMENT_LABELS_MAX);
    document->labelled[document->label_count++] = element;
    return true;
}

static bool read_attribute(struct reader *reader, struct element *element, const char *name,
                           const char *value) {
    bool is_type = strcmp(name, "type") == 0;
    if (strcmp(name, "xmlns") == 0 || strchr(name, ':')) return true;
    if (element->tag == TAG_BULLETML) {
        // libbulletml does not ask what the attribute is called.
        if (strcmp(value, "horizontal") == 0) {
            reader->document->horizontal = true;
            return true;
        }
        if (is_type && (strcmp(value, "vertical") == 0 || strcmp(value, "none") == 0)) return true;
    } else if (is_type) {
        return read_type(reader, element, value);
    } else if (strcmp(name, "label") == 0 &&
               element_is(element, DEFINITION_TAGS | REFERENCE_TAGS)) {
        return read_label(reader, element, value);
    }
    report_warning(reader->report, element->line, "%s=\"%s\" means nothing on <%s>, and is ignored",
                   name, value, TAG_NAMES[element->tag]);
    return true;
}

// ---- Elements ----

static bool open_element(struct reader *reader, const char *name, const char **attributes) {
    const struct bulletml_report *report = reader->report;
    unsigned long line = line_of(reader);
    enum tag tag = 0;
    while (tag < TAG_COUNT && strcmp(TAG_NAMES[tag], name) != 0) tag++;
    if (tag == TAG_COUNT) return report_error(report, line, "BulletML has no <%s>", name);
    if (!reader->open && tag != TAG_BULLETML)
        return report_error(report, line, "<%s> is not in <bulletml>", name);
    if (reader->open && tag == TAG_BULLETML)
        return report_error(report, line, "<bulletml> cannot be in another element");
    if (++reader->depth > DOCUMENT_DEPTH_MAX)
        return report_error(report, line, "elements nest more than %d deep", DOCUMENT_DEPTH_MAX);

    struct element *element = bs_arena_take(&reader->document->arena, sizeof *element);
    if (!element) return report_error(report, line, "out of memory");
    *element = (struct element){tag, .line = line, .parent = reader->open};
    *reader->link = element;
    reader->link = &element->first;
    reader->open = element;
    for (; *attributes; attributes += 2)
        if (!read_attribute(reader, element, attributes[0], attributes[1])) return false;
    return true;
}

static void skip_rest(struct reader *reader, const char *what) {
    report_warning(reader->report, line_of(reader),
                   "<%s> cannot hold %s, which is ignored with all that follows, up to </%s>",
                   TAG_NAMES[reader->open->tag], what, TAG_NAMES[reader->open->tag]);
    reader->skipping = 1;
}

static void on_start(void *context, const char *name, const char **attributes) {
    struct reader *reader = context;
    if (reader->failed) return;
    if (!reader->skipping && reader->text_size > 0) skip_rest(reader, "an element");
    if (reader->skipping) {
        reader->skipping++;
        return;
    }
    if (!open_element(reader, name, attributes)) stop(reader);
}

// Keeps one space for each run of white space, and none at the start.
static void on_text(void *context, const char *text, int size) {
    struct reader *reader = context;
    for (int i = 0; i < size && !reader->failed && !reader->skipping; i++) {
        bool blank = strchr(" \t\r\n", text[i]);
        if (blank && (reader->text_size == 0 || reader->text[reader->text_size - 1] == ' '))
            continue;
        if (!holds_formula(reader->open)) {
            bool wide = size - i >= 3 && memcmp(text + i, "\xE3\x80\x80", 3) == 0;
            skip_rest(reader, wide ? "a full-width space" : "text");
        } else if (reader->text_size == FORMULA_BYTES_MAX) {
            report_error(reader->report, reader->open->line,
                         "an expression is longer than %d bytes", FORMULA_BYTES_MAX);
            stop(reader);
        } else {
            reader->text[reader->text_size++] = blank ? ' ' : text[i];
        }
    }
}

static void on_end(void *context, const char *name) {
    (void)name;
    struct reader *reader = context;
    if (reader->failed) return;
    if (reader->skipping > 0 && --reader->skipping > 0) return;

    struct element *element = reader->open;
    if (holds_formula(element)) {
        element->text = bs_arena_text(&reader->document->arena, reader->text, reader->text_size);
        if (!element->text) {
            report_error(reader->report, element->line, "out of memory");
            stop(reader);
        }
    }
    reader->open = element->parent;
    reader->link = &element->next;
    reader->depth--;
    reader->text_size = 0;
}

// An entity could make a small file into a large document.
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_declarations) {
    (void)name, (void)system, (void)public;
    struct reader *reader = context;
    if (!has_declarations) return;
    report_error(reader->report, line_of(reader), "a DOCTYPE cannot have declarations of its own");
    stop(reader);
}

static void on_unknown_entity(void *context, const char *name, int is_parameter) {
    (void)is_parameter;
    struct reader *reader = context;
    report_warning(reader->report, line_of(reader), "XML has no &%s;, which is ignored", name);
}

// ---- The file ----

static bool explain_failure(const struct reader *reader, const char *xml, size_t size) {
    if (reader->failed) return false;
    if (reader->document->root && !reader->open) {
        report_warning(reader->report, line_of(reader), "what follows </bulletml> is ignored");
        return true;
    }
    const struct element *open = reader->skipping > 1 ? NULL : reader->open;
    return malformed_explain(reader->parser, xml, size, open, reader->report);
}

bool xml_read(struct document *document, const char *xml, size_t size,
              const struct bulletml_report *report) {
    char *mended = bs_arena_text(&document->arena, xml, size);
    if (!mended) return volley_fail(report->error, "out of memory");
    malformed_mend(mended, size, report);

    // Labels come in encodings that are not declared, or that expat lacks. As Latin-1, all pass.
    XML_Parser parser =
        XML_ParserCreate(utf8_valid_length(mended, size) == size ? "UTF-8" : "ISO-8859-1");
    if (!parser) return volley_fail(report->error, "out of memory");
    struct reader reader = {document, report, parser, .link = &document->root};
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    XML_SetSkippedEntityHandler(parser, on_unknown_entity);
    bool read = XML_Parse(parser, mended, (int)size, XML_TRUE) == XML_STATUS_OK;
    if (!read) read = explain_failure(&reader, mended, size);
    XML_ParserFree(parser);
    return read;
}
