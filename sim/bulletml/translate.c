// Writes a BulletML document as bs: a function for each label, and a form for each element.
//
// BulletML's angles go clockwise from up, and its y points down. Formulas are written in the order
// in which BulletML evaluates them, so both draw their random numbers alike.
#include "sim/bulletml/translate.h"

#include "sim/bulletml/script.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { UP = 90, LEFT = 180 };

struct translator {
    const struct document *document;
    struct script script;
    char prefix[TRANSLATE_NAME_BYTES + 2]; // Of each function's name.
};

#define ADD(...) script_add(&out->script, __VA_ARGS__)

static void add_value(struct translator *out, const struct element *element, bool negate) {
    script_add_formula(&out->script, element->formula, negate);
}

// Adds `base` plus or minus the element's value.
static void add_offset(struct translator *out, const char *base, const struct element *element,
                       char sign) {
    bool literal = element->formula->kind == FORMULA_NUMBER,
         negative = literal && element->formula->number < 0;
    if (literal && element->formula->number == 0) {
        ADD(" %s", base);
        return;
    }
    ADD(" (%c %s", negative == (sign == '+') ? '-' : '+', base);
    add_value(out, element, negative);
    ADD(")");
}

static void add_call(struct translator *out, const char *name, const struct element *element,
                     bool negate) {
    ADD(" (%s", name);
    add_value(out, element, negate);
    ADD(")");
}

// ---- Directions and speeds ----

static void add_direction(struct translator *out, const struct element *element) {
    double zero = out->document->horizontal ? LEFT : UP;
    if (element->type == TYPE_SEQUENCE) {
        add_call(out, "next-dir", element, true);
    } else if (element->type != TYPE_ABSOLUTE) {
        add_offset(out, element->type == TYPE_RELATIVE ? "(dir)" : "(aim)", element, '-');
    } else if (element->formula->kind == FORMULA_NUMBER) {
        ADD(" %.15g", fmod(fmod(zero - element->formula->number, 360) + 360, 360));
    } else {
        add_offset(out, out->document->horizontal ? "180" : "90", element, '-');
    }
}

static void add_speed(struct translator *out, const struct element *element) {
    if (element->type == TYPE_SEQUENCE) {
        add_call(out, "next-speed", element, false);
    } else if (element->type == TYPE_RELATIVE) {
        add_offset(out, "(speed)", element, '+');
    } else {
        add_value(out, element, false);
    }
}

// What a fire or a bullet may set.
static const struct head {
    enum tag tag;
    const char *name;
    void (*add)(struct translator *out, const struct element *element);
} HEADS[] = {{TAG_SPEED, "speed", add_speed}, {TAG_DIRECTION, "dir", add_direction}};

#define EACH_HEAD(head) for (const struct head *head = HEADS; head < HEADS + 2; head++)

// ---- Changes ----

static void add_change(struct translator *out, const struct element *change,
                       const struct head *head) {
    const struct element *goal = element_child(change, head->tag);
    bool turns = head->tag == TAG_DIRECTION;
    ADD("\n(%s-%s", turns ? "turn" : "speed", goal->type == TYPE_SEQUENCE ? "by" : "to");
    add_value(out, element_child(change, TAG_TERM), false);
    if (goal->type == TYPE_SEQUENCE) {
        add_value(out, goal, turns);
    } else {
        head->add(out, goal);
    }
    ADD(")");
}

// A horizontal game's field is a vertical one's, turned.
static void add_accel(struct translator *out, const struct element *accel) {
    ADD("\n(let [ticks");
    add_value(out, element_child(accel, TAG_TERM), false);
    ADD("]");
    for (const char *axis = "xy"; *axis; axis++) {
        bool across = (*axis == 'x') != out->document->horizontal,
             negate = *axis == 'y' && !out->document->horizontal;
        const struct element *goal = element_child(accel, across ? TAG_HORIZONTAL : TAG_VERTICAL);
        if (!goal) continue;
        ADD("\n(drift-%s '%c ticks", goal->type == TYPE_SEQUENCE ? "by" : "to", *axis);
        if (goal->type == TYPE_RELATIVE) {
            add_offset(out, *axis == 'x' ? "drift-x" : "drift-y", goal, negate ? '-' : '+');
        } else {
            add_value(out, goal, negate);
        }
        ADD(")");
    }
    ADD(")");
}

// ---- Calls ----

// The labelled element that stands behind this one, or NULL if this one is written in its place.
static const struct element *callee(const struct element *element) {
    if (element->target) return element->target;
    return element->called ? element : NULL;
}

static uint32_t first_parameter(const struct translator *out, const struct element *function) {
    return out->document->uses_parameter_zero && function->arity > 0 ? 0 : 1;
}

static void add_parameters(struct translator *out, const struct element *function) {
    for (uint32_t i = first_parameter(out, function); i <= function->arity; i++) ADD(" p%u", i);
}

// `given` is the first <param>, or NULL. A parameter that is not given is 1.
static void add_arguments(struct translator *out, const struct element *function,
                          const struct element *given) {
    if (first_parameter(out, function) == 0) ADD(given ? " 0" : " 1");
    for (uint32_t i = 0; i < function->arity; i++) {
        if (!given) {
            ADD(" 1");
            continue;
        }
        add_value(out, given, false);
        given = given->next;
    }
}

// Leaves the call open.
static void open_call(struct translator *out, const struct element *element) {
    ADD("\n(%s%s", out->prefix, callee(element)->function);
    if (element->target)
        add_arguments(out, element->target, element->first);
    else
        add_parameters(out, element);
}

// ---- Shots ----

static void add_step(struct translator *out, const struct element *element);

// Adds `first` and the steps that follow it.
static void add_steps(struct translator *out, const struct element *first) {
    for (const struct element *step = first; step; step = step->next)
        if (element_is(step, STEP_TAGS)) add_step(out, step);
}

// The last thing that `element` runs, or NULL if it runs nothing else.
static const struct element *last_step(const struct element *element) {
    if (element->target) return element->target;
    if (element->tag == TAG_BULLET) return NULL;
    const struct element *last = NULL;
    for (const struct element *child = element->first; child; child = child->next)
        if (element_is(child, STEP_TAGS)) last = child;
    return last;
}

static bool ends_in_wait(const struct element *element) {
    for (int calls = 0; element && calls <= DOCUMENT_DEPTH_MAX; calls++) {
        if (element->tag == TAG_WAIT) return true;
        element = last_step(element);
    }
    return false;
}

// A bullet's own actions run before those that it refers to, and a tick passes between two.
static void add_actions(struct translator *out, const struct element *bullet) {
    const struct element *before = NULL;
    for (enum tag tag = TAG_ACTION; tag <= TAG_ACTION_REF; tag++) {
        for (const struct element *element = bullet->first; element; element = element->next) {
            if (element->tag != tag) continue;
            if (before) ADD(ends_in_wait(before) ? "\n(unless paused (sleep 1))" : "\n(sleep 1)");
            add_step(out, element);
            before = element;
        }
    }
}

static bool is_random(const struct element *element) {
    const struct element *child = element->first;
    while (child && !(child->formula && child->formula->random)) child = child->next;
    return child != NULL;
}

// `given` is a <bullet> or a <bulletRef>.
static const struct element *bullet_of(const struct element *given) {
    return given->target ? given->target : given;
}

// Keywords may follow, for what the bullet itself leaves unsaid; and then `close_shot`.
static void open_shot(struct translator *out, const struct element *given) {
    if (callee(given))
        open_call(out, given);
    else
        ADD("\n(shoot");
}

static void close_shot(struct translator *out, const struct element *given) {
    if (callee(given)) {
        ADD(")");
        return;
    }
    EACH_HEAD(head) {
        const struct element *value = element_child(given, head->tag);
        if (!value) continue;
        ADD(" :%s", head->name);
        head->add(out, value);
    }
    if (element_child_or_ref(given, TAG_ACTION)) {
        ADD("\n:do (fn []");
        add_actions(out, given);
        ADD(")");
    }
    ADD(")");
}

// A fire's own values are evaluated first, and move the sequence on even if its bullet overrides
// them. Where that could be seen, they need lines of their own.
static bool is_evaluated_apart(const struct element *fire, const struct element *given) {
    EACH_HEAD(head) {
        if (element_child(fire, head->tag) && element_child(bullet_of(given), head->tag))
            return true;
    }
    return given->target && is_random(given) && is_random(fire);
}

static void add_fire(struct translator *out, const struct element *fire) {
    const struct element *given = element_child_or_ref(fire, TAG_BULLET);
    bool apart = is_evaluated_apart(fire, given);
    EACH_HEAD(head) {
        const struct element *value = element_child(fire, head->tag);
        if (!apart || !value) continue;
        ADD("\n(set! last-%s", head->name);
        head->add(out, value);
        ADD(")");
    }
    open_shot(out, given);
    EACH_HEAD(head) {
        const struct element *value = element_child(fire, head->tag);
        if (!value || element_child(bullet_of(given), head->tag)) continue;
        ADD(" :%s", head->name);
        if (apart)
            ADD(" last-%s", head->name);
        else
            head->add(out, value);
    }
    close_shot(out, given);
    add_steps(out, given->next);
}

// A bullet with no fire of its own takes what it leaves unsaid from the last shot. Such a value
// does not move the sequence on.
static void add_lone_bullet(struct translator *out, const struct element *given) {
    ADD("\n(let [");
    EACH_HEAD(head) {
        if (element_child(bullet_of(given), head->tag)) continue;
        ADD(" kept-%s (and shot-%s last-%s)", head->name, head->name, head->name);
    }
    ADD("]");
    open_shot(out, given);
    EACH_HEAD(head) {
        if (element_child(bullet_of(given), head->tag)) continue;
        ADD(" :%s shot-%s", head->name, head->name);
    }
    close_shot(out, given);
    EACH_HEAD(head) {
        if (element_child(bullet_of(given), head->tag)) continue;
        ADD("\n(when kept-%s (set! last-%s kept-%s))", head->name, head->name, head->name);
    }
    ADD(")");
}

// ---- Actions ----

static void add_repeat(struct translator *out, const struct element *repeat) {
    const struct element *times = element_child(repeat, TAG_TIMES);
    ADD("\n(repeat");
    if (times->formula->kind == FORMULA_NUMBER && times->formula->number >= 1) {
        add_value(out, times, false);
    } else {
        add_call(out, "max 1", times, false);
    }
    add_steps(out, repeat->first);
    ADD(")");
}

static void add_contents(struct translator *out, const struct element *element) {
    switch (element->tag) {
    case TAG_FIRE: add_fire(out, element); break;
    case TAG_REPEAT: add_repeat(out, element); break;
    case TAG_CHANGE_SPEED: add_change(out, element, &HEADS[0]); break;
    case TAG_CHANGE_DIRECTION: add_change(out, element, &HEADS[1]); break;
    case TAG_ACCEL: add_accel(out, element); break;
    case TAG_VANISH: ADD("\n(vanish)"); break;
    case TAG_WAIT:
        ADD("\n");
        add_call(out, "pause", element, false);
        break;
    default: add_steps(out, element->first);
    }
}

static void add_step(struct translator *out, const struct element *element) {
    if (element_is(element, TAGS_OR_REF(BULLET))) {
        add_lone_bullet(out, element);
    } else if (callee(element)) {
        open_call(out, element);
        ADD(")");
    } else {
        add_contents(out, element);
    }
}

// ---- Functions ----

// A bullet's actions get a function of their own, where `speed` and `dir` are the builtins again.
static void add_bullet(struct translator *out, const struct element *bullet) {
    bool acts = element_child_or_ref(bullet, TAG_ACTION);
    EACH_HEAD(head) {
        if (!element_child(bullet, head->tag)) ADD(" :%s nil", head->name);
    }
    ADD("]\n(shoot");
    EACH_HEAD(head) {
        ADD(" :%s", head->name);
        const struct element *value = element_child(bullet, head->tag);
        if (value)
            head->add(out, value);
        else
            ADD(" %s", head->name);
    }
    if (!acts) {
        ADD(")");
        return;
    }
    const char *name = strchr(bullet->function, '-') + 1;
    ADD(bullet->arity ? " :do (fn [] (%sfly-%s" : " :do %sfly-%s", out->prefix, name);
    add_parameters(out, bullet);
    ADD("%s))\n\n(defn %sfly-%s [", bullet->arity ? "))" : "", out->prefix, name);
    add_parameters(out, bullet);
    ADD("]");
    add_actions(out, bullet);
}

static void add_function(struct translator *out, const struct element *element) {
    ADD("(defn %s%s [", out->prefix, element->function);
    add_parameters(out, element);
    if (element->tag == TAG_BULLET) {
        add_bullet(out, element);
    } else {
        ADD("]");
        add_contents(out, element);
    }
    ADD(")\n\n");
}

static void add_main(struct translator *out, const char *entry) {
    const struct document *document = out->document;
    size_t tops = 0;
    for (size_t i = 0; i < document->label_count; i++)
        tops += element_is_top(document->labelled[i]);
    if (tops == 0) ADD("; No action's label starts with \"top\", so nothing is fired.\n");
    ADD("(defn %s []\n(set-dir 270)%s", entry ? entry : "main", tops > 1 ? "\n(par" : "");
    for (size_t i = 0; i < document->label_count; i++) {
        const struct element *top = document->labelled[i];
        if (!element_is_top(top)) continue;
        ADD(top->arity ? "\n(act (fn [] (%s%s" : "\n(act %s%s", out->prefix, top->function);
        add_arguments(out, top, NULL);
        ADD(top->arity ? ")))" : ")");
    }
    ADD(tops > 1 ? "))\n\n" : ")\n\n");
}

// The bullet "bigSeed" is fired by `shoot-big-seed`. A name that is taken gets the label's number.
static bool name_function(struct document *document, size_t index) {
    struct element *element = document->labelled[index];
    static const char *const VERBS[] = {
        [TAG_ACTION] = "do", [TAG_BULLET] = "shoot", [TAG_FIRE] = "fire"};
    char name[2 * TRANSLATE_NAME_BYTES];
    int size = sprintf(name, "%s-", VERBS[element->tag]);
    const unsigned char *label = (const unsigned char *)element->label;
    for (size_t i = 0; label[i] && size < TRANSLATE_NAME_BYTES; i++) {
        bool starts_word = i > 0 && isupper(label[i]) && islower(label[i - 1]);
        bool kept = label[i] < 0x80 && isalnum(label[i]);
        if ((starts_word || !kept) && name[size - 1] != '-') name[size++] = '-';
        if (kept) name[size++] = (char)tolower(label[i]);
    }
    name[size] = '\0';
    bool taken = name[size - 1] == '-';
    for (size_t i = 0; i < index && !taken; i++)
        taken = !strcmp(document->labelled[i]->function, name);
    if (taken) size += sprintf(name + size, "_%zu", index + 1);
    element->function = bs_arena_text(&document->arena, name, (size_t)size);
    return element->function != NULL;
}

static bool is_function(const struct document *document, const struct element *labelled) {
    if (labelled->use == USE_NONE) return false;
    if (labelled->use == USE_SPARE && document->drops_spares) return false;
    return labelled->called || labelled->parent == document->root;
}

char *translate_document(struct document *document, const char *entry,
                         const struct bulletml_report *report) {
    for (size_t i = 0; i < document->label_count; i++) {
        if (name_function(document, i)) continue;
        volley_fail(report->error, "out of memory");
        return NULL;
    }
    struct translator *out = &(struct translator){document};
    if (entry) snprintf(out->prefix, sizeof out->prefix, "%s-", entry);
    ADD("; Imported from BulletML.\n\n");
    add_main(out, entry);
    for (size_t i = 0; i < document->label_count; i++)
        if (is_function(document, document->labelled[i])) add_function(out, document->labelled[i]);
    return script_finish(&out->script, report->name, report->error);
}
