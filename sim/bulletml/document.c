// Reads BulletML with expat, and checks it against the format's grammar.
#include "sim/bulletml/document.h"

#include <expat.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define ONE(name) (1U << TAG_##name)
#define EITHER(name) (ONE(name) | ONE(name##_REF))
#define HEAD (ONE(DIRECTION) | ONE(SPEED))
#define STEPS                                                                            \
    (EITHER(ACTION) | EITHER(FIRE) | ONE(REPEAT) | ONE(CHANGE_DIRECTION) | ONE(VANISH) | \
     ONE(CHANGE_SPEED) | ONE(ACCEL) | ONE(WAIT))

// The children that an element may have any number of, at most one of, and exactly one of.
static const struct rule {
    const char *name;
    uint32_t many, optional, required[2];
} GRAMMAR[TAG_COUNT] = {
    [TAG_BULLETML] = {"bulletml", ONE(ACTION) | ONE(BULLET) | ONE(FIRE)},
    [TAG_ACTION] = {"action", STEPS},
    [TAG_ACTION_REF] = {"actionRef", ONE(PARAM)},
    [TAG_BULLET] = {"bullet", EITHER(ACTION), HEAD},
    [TAG_BULLET_REF] = {"bulletRef", ONE(PARAM)},
    [TAG_FIRE] = {"fire", 0, HEAD, {EITHER(BULLET)}},
    [TAG_FIRE_REF] = {"fireRef", ONE(PARAM)},
    [TAG_REPEAT] = {"repeat", .required = {ONE(TIMES), EITHER(ACTION)}},
    [TAG_CHANGE_DIRECTION] = {"changeDirection", .required = {ONE(DIRECTION), ONE(TERM)}},
    [TAG_CHANGE_SPEED] = {"changeSpeed", .required = {ONE(SPEED), ONE(TERM)}},
    [TAG_ACCEL] = {"accel", 0, ONE(HORIZONTAL) | ONE(VERTICAL), {ONE(TERM)}},
    [TAG_VANISH] = {"vanish"},
    [TAG_DIRECTION] = {"direction"},
    [TAG_SPEED] = {"speed"},
    [TAG_HORIZONTAL] = {"horizontal"},
    [TAG_VERTICAL] = {"vertical"},
    [TAG_WAIT] = {"wait"},
    [TAG_TIMES] = {"times"},
    [TAG_TERM] = {"term"},
    [TAG_PARAM] = {"param"},
};

#define AMOUNTS (HEAD | ONE(HORIZONTAL) | ONE(VERTICAL))

static const struct {
    const char *name;
    enum type type;
    uint32_t tags;
} TYPES[] = {
    {"none", TYPE_NONE, ONE(BULLETML)},
    {"vertical", TYPE_NONE, ONE(BULLETML)},
    {"horizontal", TYPE_HORIZONTAL, ONE(BULLETML)},
    {"aim", TYPE_AIM, ONE(DIRECTION)},
    {"absolute", TYPE_ABSOLUTE, AMOUNTS},
    {"relative", TYPE_RELATIVE, AMOUNTS},
    {"sequence", TYPE_SEQUENCE, AMOUNTS},
};

struct reader {
    struct document *document;
    XML_Parser parser;
    const char *name;
    volley_error *error;
    bool failed;
    struct element *open;
    uint32_t depth;
    char text[FORMULA_BYTES_MAX + 1];
    size_t text_size;
};

// With no `element`, the fault is where the parser stands.
__attribute__((format(printf, 3, 4))) static bool
refuse(struct reader *r, const struct element *element, const char *format, ...) {
    if (r->failed) return false;
    char message[sizeof r->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    r->failed = true;
    XML_StopParser(r->parser, XML_FALSE);
    return volley_fail(r->error, "%s:%lu: %s", r->name,
                       element ? element->line : XML_GetCurrentLineNumber(r->parser), message);
}

static bool is_reference(enum tag tag) {
    return GRAMMAR[tag].many == ONE(PARAM);
}

// ---- Building the tree ----

static bool may_hold(struct reader *r, const struct element *parent, enum tag tag) {
    const char *name = GRAMMAR[tag].name;
    if (!parent) return tag == TAG_BULLETML || refuse(r, NULL, "<%s> is not in <bulletml>", name);
    const struct rule *rule = &GRAMMAR[parent->tag];
    uint32_t bit = 1U << tag, rivals = rule->optional & bit;
    if (rule->many & bit) return true;
    for (int i = 0; i < 2; i++) rivals |= rule->required[i] & bit ? rule->required[i] : 0;
    if (!rivals) return refuse(r, NULL, "<%s> cannot be in <%s>", name, rule->name);
    return !(parent->child_tags & rivals) ||
           refuse(r, NULL, "this <%s> is one too many for its <%s>", name, rule->name);
}

static void read_type(struct reader *r, struct element *e, const char *value) {
    size_t i = 0, count = sizeof TYPES / sizeof *TYPES;
    while (i < count && !(TYPES[i].tags & 1U << e->tag && strcmp(TYPES[i].name, value) == 0)) i++;
    if (i == count) refuse(r, e, "<%s> has no type \"%s\"", GRAMMAR[e->tag].name, value);
    if (i < count) e->type = TYPES[i].type;
}

static void read_label(struct reader *r, struct element *e, const char *value) {
    struct document *d = r->document;
    e->label = bs_arena_text(&d->arena, value, strlen(value));
    if (!e->label) {
        refuse(r, e, "out of memory");
    } else if (!(GRAMMAR[TAG_BULLETML].many & 1U << e->tag)) {
        return;
    } else if (d->label_count == DOCUMENT_LABELS_MAX) {
        refuse(r, e, "there are more than %d labels", DOCUMENT_LABELS_MAX);
    } else {
        d->labelled[d->label_count++] = e;
        e->called = element_is_top(e);
    }
}

static void on_start(void *context, const char *name, const char **attributes) {
    struct reader *r = context;
    struct element *parent = r->open;
    enum tag tag = 0;
    while (tag < TAG_COUNT && strcmp(GRAMMAR[tag].name, name) != 0) tag++;
    if (tag == TAG_COUNT) refuse(r, NULL, "BulletML has no <%s>", name);
    if (++r->depth > DOCUMENT_DEPTH_MAX)
        refuse(r, NULL, "elements nest more than %d deep", DOCUMENT_DEPTH_MAX);
    if (r->failed || !may_hold(r, parent, tag)) return;

    struct element *e = bs_arena_take(&r->document->arena, sizeof *e);
    if (!e) {
        refuse(r, NULL, "out of memory");
        return;
    }
    *e = (struct element){tag, .line = XML_GetCurrentLineNumber(r->parser), .parent = parent};
    if (parent) {
        *(parent->last ? &parent->last->next : &parent->first) = e;
        parent->last = e;
        parent->child_tags |= 1U << tag;
    } else {
        r->document->root = e;
    }
    r->open = e;
    r->text_size = 0;
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], "type") == 0) read_type(r, e, attributes[1]);
        if (strcmp(attributes[0], "label") == 0) read_label(r, e, attributes[1]);
    }
    if (is_reference(tag) && !e->label) refuse(r, e, "<%s> needs a label", name);
}

static void on_text(void *context, const char *text, int size) {
    struct reader *r = context;
    for (int i = 0; i < size && !r->failed; i++) {
        bool blank = strchr(" \t\r\n", text[i]);
        if (blank && (r->text_size == 0 || r->text[r->text_size - 1] == ' ')) continue;
        if (r->open->tag < TAG_DIRECTION && !blank) {
            refuse(r, NULL, "<%s> cannot hold text", GRAMMAR[r->open->tag].name);
        } else if (r->text_size == FORMULA_BYTES_MAX) {
            refuse(r, r->open, "an expression is longer than %d bytes", FORMULA_BYTES_MAX);
        } else {
            r->text[r->text_size++] = blank ? ' ' : text[i];
        }
    }
}

static void on_end(void *context, const char *name) {
    struct reader *r = context;
    struct element *e = r->open;
    if (r->failed) return;
    for (int i = 0; i < 2; i++) {
        uint32_t required = GRAMMAR[e->tag].required[i];
        if (required && !(e->child_tags & required))
            refuse(r, e, "<%s> needs a <%s>", name, GRAMMAR[__builtin_ctz(required)].name);
    }
    if (e->tag >= TAG_DIRECTION) {
        const char *problem;
        r->text[r->text_size] = '\0';
        e->formula = formula_parse(&r->document->arena, r->text, &problem);
        if (!e->formula) refuse(r, e, "bad expression \"%.60s\": %s", r->text, problem);
        if (e->formula) e->arity = e->formula->last_parameter;
    }
    if (e->parent && e->parent->arity < e->arity) e->parent->arity = e->arity;
    r->open = e->parent;
    r->depth--;
    r->text_size = 0;
}

// An entity could make a small file into a large document.
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_declarations) {
    (void)name, (void)system, (void)public;
    if (has_declarations) refuse(context, NULL, "a DOCTYPE cannot have declarations of its own");
}

// ---- References ----

// Of several elements with one label, the last counts.
static void resolve(struct reader *r, struct element *e) {
    const struct document *d = r->document;
    for (size_t i = d->label_count; is_reference(e->tag) && !e->target && i-- > 0;)
        if (d->labelled[i]->tag + 1 == e->tag && strcmp(d->labelled[i]->label, e->label) == 0)
            e->target = d->labelled[i];
    if (e->target) {
        e->target->called = true;
    } else if (is_reference(e->tag)) {
        refuse(r, e, "no <%s> has the label \"%s\"", GRAMMAR[e->tag - 1].name, e->label);
    }
    for (struct element *child = e->first; child && !r->failed; child = child->next)
        resolve(r, child);
}

// The markup is ASCII, and comments come in encodings that are not declared. As Latin-1, all pass.
bool document_read(struct document *d, const char *name, const char *xml, size_t size,
                   volley_error *error) {
    struct reader r = {d, XML_ParserCreate("ISO-8859-1"), name, error};
    if (!r.parser) return volley_fail(error, "out of memory");
    XML_SetUserData(r.parser, &r);
    XML_SetElementHandler(r.parser, on_start, on_end);
    XML_SetCharacterDataHandler(r.parser, on_text);
    XML_SetStartDoctypeDeclHandler(r.parser, on_doctype);
    if (XML_Parse(r.parser, xml, (int)size, XML_TRUE) == XML_STATUS_OK) {
        resolve(&r, d->root);
    } else {
        refuse(&r, NULL, "malformed XML: %s", XML_ErrorString(XML_GetErrorCode(r.parser)));
    }
    XML_ParserFree(r.parser);
    return !r.failed;
}

// ---- Looking at the tree ----

const struct element *element_child(const struct element *parent, enum tag tag) {
    const struct element *child = parent->child_tags & 1U << tag ? parent->first : NULL;
    while (child && child->tag != tag) child = child->next;
    return child;
}

const struct element *element_child_or_ref(const struct element *parent, enum tag tag) {
    const struct element *child = element_child(parent, tag);
    return child ? child : element_child(parent, tag + 1);
}

bool element_is_top(const struct element *e) {
    return e->tag == TAG_ACTION && e->label && strncmp(e->label, "top", 3) == 0;
}
