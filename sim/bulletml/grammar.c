// Reduces a document to what libbulletml would run.
//
// That library checks nothing until it runs it. An element takes its first child of each kind that
// it knows, and ignores the others. A <repeat> or a <fire> jumps to its <action> or <bullet>, and
// then runs on through all that follows that child.
#include "sim/bulletml/grammar.h"

#include <assert.h>
#include <string.h>

static const struct rule {
    uint32_t many;     // Children of which each one counts.
    uint32_t once;     // Children of which the first counts,
    uint32_t required; // and those of them that must be there.
    enum tag body;     // The child, or reference to one, at which steps begin; else TAG_BULLETML.
} RULES[TAG_COUNT] = {
    [TAG_BULLETML] = {.many = DEFINITION_TAGS},
    [TAG_ACTION] = {.many = STEP_TAGS},
    [TAG_ACTION_REF] = {.many = TAGS(PARAM)},
    [TAG_BULLET] = {.many = TAGS_OR_REF(ACTION), .once = VELOCITY_TAGS},
    [TAG_BULLET_REF] = {.many = TAGS(PARAM)},
    [TAG_FIRE] = {.once = VELOCITY_TAGS, .body = TAG_BULLET},
    [TAG_FIRE_REF] = {.many = TAGS(PARAM)},
    [TAG_REPEAT] = {.once = TAGS(TIMES), .required = TAGS(TIMES), .body = TAG_ACTION},
    [TAG_CHANGE_DIRECTION] = {.once = TAGS(DIRECTION) | TAGS(TERM),
                              .required = TAGS(DIRECTION) | TAGS(TERM)},
    [TAG_CHANGE_SPEED] = {.once = TAGS(SPEED) | TAGS(TERM), .required = TAGS(SPEED) | TAGS(TERM)},
    [TAG_ACCEL] = {.once = AXIS_TAGS | TAGS(TERM), .required = TAGS(TERM)},
};

struct checker {
    struct document *document;
    struct bulletml_report report;
    enum element_use use; // For the elements that are checked now.

    // What has been referred to. A queue, since references can chain deeper than the stack.
    struct element *called[DOCUMENT_LABELS_MAX];
    size_t called_count, checked_count;
};

// ---- Labels ----

static void call(struct checker *checker, struct element *definition) {
    if (definition->called) return;
    assert(checker->called_count < checker->document->label_count);
    definition->called = true;
    checker->called[checker->called_count++] = definition;
}

// Of several elements with one label, the last counts.
static struct element *find_label(const struct document *document, enum tag tag,
                                  const char *label) {
    for (size_t i = document->label_count; i-- > 0;) {
        struct element *definition = document->labelled[i];
        if (definition->tag == tag && strcmp(definition->label, label) == 0) return definition;
    }
    return NULL;
}

static bool resolve(struct checker *checker, struct element *reference) {
    enum tag wanted = reference->tag - 1;
    if (!reference->label)
        return report_error(&checker->report, reference->line, "<%s> needs a label",
                            TAG_NAMES[reference->tag]);
    reference->target = find_label(checker->document, wanted, reference->label);
    if (!reference->target)
        return report_error(&checker->report, reference->line, "no <%s> has the label \"%s\"",
                            TAG_NAMES[wanted], reference->label);
    call(checker, reference->target);
    return true;
}

static void warn_of_hidden_labels(const struct checker *checker) {
    const struct document *document = checker->document;
    for (size_t i = 0; i < document->label_count; i++) {
        const struct element *earlier = document->labelled[i];
        const struct element *last = find_label(document, earlier->tag, earlier->label);
        if (last != earlier && !element_is_top(earlier))
            report_warning(&checker->report, earlier->line,
                           "the label \"%s\" is ignored here: the <%s> on line %lu has it too",
                           earlier->label, TAG_NAMES[last->tag], last->line);
    }
}

// ---- Elements ----

static bool parse_formula(struct checker *checker, struct element *element) {
    const char *text = element->text;
    if (!text[0]) {
        report_warning(&checker->report, element->line, "<%s> is empty, and is taken as 0",
                       TAG_NAMES[element->tag]);
        text = "0";
    }
    struct parsed_formula parsed = formula_parse(&checker->document->arena, text);
    if (!parsed.formula)
        return report_error(&checker->report, element->line, "bad expression \"%.60s\": %s", text,
                            parsed.problem);
    if (parsed.has_extra_point)
        report_warning(&checker->report, element->line,
                       "a number in \"%.60s\" is ignored from its second point on", text);
    checker->document->uses_parameter_zero |= parsed.uses_parameter_zero;
    element->formula = parsed.formula;
    element->arity = parsed.formula->last_parameter;
    return true;
}

static void warn_of_ignored(const struct checker *checker, const struct element *child,
                            const struct element *body) {
    const char *name = TAG_NAMES[child->tag], *parent = TAG_NAMES[child->parent->tag];
    if (element_is(child, RULES[child->parent->tag].once))
        report_warning(&checker->report, child->line,
                       "this <%s> is ignored: its <%s> has one already", name, parent);
    else if (body && element_is(child, STEP_TAGS))
        report_warning(&checker->report, child->line,
                       "this <%s> is ignored: its <%s> starts at the <%s> on line %lu", name,
                       parent, TAG_NAMES[body->tag], body->line);
    else
        report_warning(&checker->report, child->line, "<%s> means nothing in <%s>, and is ignored",
                       name, parent);
}

static bool fail_for_lack(const struct checker *checker, const struct element *parent,
                          enum tag lacking) {
    return report_error(&checker->report, parent->line, "<%s> needs %s <%s>",
                        TAG_NAMES[parent->tag], lacking == TAG_ACTION ? "an" : "a",
                        TAG_NAMES[lacking]);
}

static bool prune_children(const struct checker *checker, struct element *parent) {
    const struct rule *rule = &RULES[parent->tag];
    const struct element *body = rule->body ? element_child_or_ref(parent, rule->body) : NULL;
    if (rule->body && !body) return fail_for_lack(checker, parent, rule->body);

    uint32_t wanted = rule->many | rule->once;
    for (struct element **link = &parent->first; *link;) {
        struct element *child = *link;
        if (child == body) wanted |= STEP_TAGS;
        if (element_is(child, wanted)) {
            wanted &= ~(rule->once & 1U << child->tag);
            link = &child->next;
            continue;
        }
        // libbulletml would run this value as a step, and crash.
        if (parent->tag == TAG_ACTION)
            return report_error(&checker->report, child->line, "<%s> cannot be in <action>",
                                TAG_NAMES[child->tag]);
        warn_of_ignored(checker, child, body);
        *link = child->next;
    }
    uint32_t missing = wanted & rule->required;
    return missing ? fail_for_lack(checker, parent, (enum tag)__builtin_ctz(missing)) : true;
}

static bool check_element(struct checker *checker, struct element *element) {
    if (element->use != USE_NONE) return true;
    element->use = checker->use;
    if (!prune_children(checker, element)) return false;
    if (element->text && !parse_formula(checker, element)) return false;
    if (element_is(element, REFERENCE_TAGS) && !resolve(checker, element)) return false;
    for (struct element *child = element->first; child; child = child->next) {
        if (!check_element(checker, child)) return false;
        if (element->arity < child->arity) element->arity = child->arity;
    }
    return true;
}

static bool check_called(struct checker *checker) {
    while (checker->checked_count < checker->called_count)
        if (!check_element(checker, checker->called[checker->checked_count++])) return false;
    return true;
}

// ---- The document ----

// Spare definitions go into the script, for its author to call, unless one of them is faulty.
static void check_spares(struct checker *checker) {
    struct document *document = checker->document;
    volley_error fault;
    checker->use = USE_SPARE;
    checker->report.error = &fault;
    if (check_element(checker, document->root) && check_called(checker)) return;
    document->drops_spares = true;
    volley_error warning;
    volley_fail(&warning, "%s; warning: this is ignored, with all else that no top action leads to",
                fault.message);
    if (checker->report.warn) checker->report.warn(warning.message);
}

bool grammar_check(struct document *document, const struct bulletml_report *report) {
    struct checker checker = {document, *report, USE_REACHED};
    for (size_t i = 0; i < document->label_count; i++)
        if (element_is_top(document->labelled[i])) call(&checker, document->labelled[i]);
    if (checker.called_count == 0)
        report_warning(report, document->root->line,
                       "no action's label starts with \"top\", so nothing is fired");
    warn_of_hidden_labels(&checker);
    if (!check_called(&checker)) return false;
    check_spares(&checker);
    return true;
}
