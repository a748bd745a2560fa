// Writes a BulletML document as bs: a function for each label, and a form for each element.
//
// BulletML's angles go clockwise from up, and its y points down. Formulas are written in the order
// in which BulletML evaluates them, so both draw their random numbers alike.
#include "sim/bulletml/bulletml.h"
#include "sim/bulletml/document.h"
#include "sim/bulletml/script.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 64, UP = 90, LEFT = 180 };

struct translator {
    struct document document;
    struct script script;
    bool horizontal;
    char prefix[NAME_BYTES + 2];
};

#define ADD(...) script_add(&t->script, __VA_ARGS__)

static void add_value(struct translator *t, const struct element *e, bool negate) {
    script_add_formula(&t->script, e->formula, negate);
}

// Adds `base` plus or minus the element's value.
static void add_offset(struct translator *t, const char *base, const struct element *e, char sign) {
    bool literal = e->formula->kind == FORMULA_NUMBER, negative = literal && e->formula->number < 0;
    if (literal && e->formula->number == 0) {
        ADD(" %s", base);
        return;
    }
    ADD(" (%c %s", negative == (sign == '+') ? '-' : '+', base);
    add_value(t, e, negative);
    ADD(")");
}

static void add_call(struct translator *t, const char *name, const struct element *e, bool negate) {
    ADD(" (%s", name);
    add_value(t, e, negate);
    ADD(")");
}

// ---- Directions and speeds ----

static void add_direction(struct translator *t, const struct element *e) {
    double zero = t->horizontal ? LEFT : UP;
    if (e->type == TYPE_SEQUENCE) {
        add_call(t, "next-dir", e, true);
    } else if (e->type != TYPE_ABSOLUTE) {
        add_offset(t, e->type == TYPE_RELATIVE ? "(dir)" : "(aim)", e, '-');
    } else if (e->formula->kind == FORMULA_NUMBER) {
        ADD(" %.15g", fmod(fmod(zero - e->formula->number, 360) + 360, 360));
    } else {
        add_offset(t, t->horizontal ? "180" : "90", e, '-');
    }
}

static void add_speed(struct translator *t, const struct element *e) {
    if (e->type == TYPE_SEQUENCE) {
        add_call(t, "next-speed", e, false);
    } else if (e->type == TYPE_RELATIVE) {
        add_offset(t, "(speed)", e, '+');
    } else {
        add_value(t, e, false);
    }
}

// What a fire or a bullet may set.
static const struct head {
    enum tag tag;
    const char *name;
    void (*add)(struct translator *t, const struct element *e);
} HEADS[] = {{TAG_SPEED, "speed", add_speed}, {TAG_DIRECTION, "dir", add_direction}};

#define EACH_HEAD(h) for (const struct head *h = HEADS; h < HEADS + 2; h++)

// ---- Changes ----

static void add_change(struct translator *t, const struct element *change, const struct head *h) {
    const struct element *goal = element_child(change, h->tag);
    bool turns = h->tag == TAG_DIRECTION;
    ADD("\n(%s-%s", turns ? "turn" : "speed", goal->type == TYPE_SEQUENCE ? "by" : "to");
    add_value(t, element_child(change, TAG_TERM), false);
    if (goal->type == TYPE_SEQUENCE) {
        add_value(t, goal, turns);
    } else {
        h->add(t, goal);
    }
    ADD(")");
}

// A horizontal game's field is a vertical one's, turned.
static void add_accel(struct translator *t, const struct element *accel) {
    ADD("\n(let [ticks");
    add_value(t, element_child(accel, TAG_TERM), false);
    ADD("]");
    for (const char *axis = "xy"; *axis; axis++) {
        bool across = (*axis == 'x') != t->horizontal, negate = *axis == 'y' && !t->horizontal;
        const struct element *goal = element_child(accel, across ? TAG_HORIZONTAL : TAG_VERTICAL);
        if (!goal) continue;
        ADD("\n(drift-%s '%c ticks", goal->type == TYPE_SEQUENCE ? "by" : "to", *axis);
        if (goal->type == TYPE_RELATIVE) {
            add_offset(t, *axis == 'x' ? "drift-x" : "drift-y", goal, negate ? '-' : '+');
        } else {
            add_value(t, goal, negate);
        }
        ADD(")");
    }
    ADD(")");
}

// ---- Calls ----

// The labelled element that stands behind this one, or NULL if this one is written in its place.
static const struct element *callee(const struct element *e) {
    return e->target ? e->target : e->called ? e : NULL;
}

static void add_parameters(struct translator *t, const struct element *e) {
    for (uint32_t i = 1; i <= e->arity; i++) ADD(" p%u", i);
}

// Leaves the call open. A parameter that a reference does not give is 1.
static void open_call(struct translator *t, const struct element *e) {
    ADD("\n(%s%s", t->prefix, callee(e)->function);
    if (!e->target) add_parameters(t, e);
    const struct element *given = e->first;
    for (uint32_t i = 0; e->target && i < e->target->arity; i++) {
        if (given) add_value(t, given, false);
        if (!given) ADD(" 1");
        given = given ? given->next : NULL;
    }
}

// ---- Shots ----

static void add_step(struct translator *t, const struct element *e);

static bool ends_in_wait(const struct element *e) {
    for (int calls = 0; e && e->tag != TAG_WAIT && calls < DOCUMENT_DEPTH_MAX; calls++)
        e = e->target              ? e->target
            : e->tag == TAG_ACTION ? e->last
            : e->tag == TAG_REPEAT ? element_child_or_ref(e, TAG_ACTION)
                                   : NULL;
    return e && e->tag == TAG_WAIT;
}

// A bullet's own actions run before those that it refers to, and a tick passes between two.
static void add_actions(struct translator *t, const struct element *bullet) {
    const struct element *before = NULL;
    for (enum tag tag = TAG_ACTION; tag <= TAG_ACTION_REF; tag++) {
        for (const struct element *e = bullet->first; e; e = e->next) {
            if (e->tag != tag) continue;
            if (before) ADD(ends_in_wait(before) ? "\n(unless paused (sleep 1))" : "\n(sleep 1)");
            add_step(t, before = e);
        }
    }
}

static bool is_random(const struct element *e) {
    const struct element *child = e->first;
    while (child && !(child->formula && child->formula->random)) child = child->next;
    return child != NULL;
}

// A fire's own values are evaluated first, and move the sequence on even if its bullet overrides
// them. Where that could be seen, they get lines of their own.
static void add_fire(struct translator *t, const struct element *fire) {
    const struct element *given = element_child_or_ref(fire, TAG_BULLET);
    const struct element *bullet = callee(given) ? callee(given) : given;
    bool apart = fire->child_tags & bullet->child_tags ||
                 (given->target && is_random(given) && is_random(fire));
    EACH_HEAD(h) {
        if (!apart || !element_child(fire, h->tag)) continue;
        ADD("\n(set! last-%s", h->name);
        h->add(t, element_child(fire, h->tag));
        ADD(")");
    }
    if (callee(given)) open_call(t, given);
    if (!callee(given)) ADD("\n(shoot");
    EACH_HEAD(h) {
        if (!element_child(fire, h->tag) || element_child(bullet, h->tag)) continue;
        ADD(apart ? " :%s last-%s" : " :%s", h->name, h->name);
        if (!apart) h->add(t, element_child(fire, h->tag));
    }
    EACH_HEAD(h) {
        if (callee(given) || !element_child(bullet, h->tag)) continue;
        ADD(" :%s", h->name);
        h->add(t, element_child(bullet, h->tag));
    }
    if (!callee(given) && element_child_or_ref(bullet, TAG_ACTION)) {
        ADD("\n:do (fn []");
        add_actions(t, bullet);
        ADD(")");
    }
    ADD(")");
}

// ---- Actions ----

static void add_repeat(struct translator *t, const struct element *repeat) {
    const struct element *times = element_child(repeat, TAG_TIMES);
    ADD("\n(repeat");
    if (times->formula->kind == FORMULA_NUMBER && times->formula->number >= 1) {
        add_value(t, times, false);
    } else {
        add_call(t, "max 1", times, false);
    }
    add_step(t, element_child_or_ref(repeat, TAG_ACTION));
    ADD(")");
}

static void add_contents(struct translator *t, const struct element *e) {
    switch (e->tag) {
    case TAG_FIRE: add_fire(t, e); break;
    case TAG_REPEAT: add_repeat(t, e); break;
    case TAG_CHANGE_SPEED: add_change(t, e, &HEADS[0]); break;
    case TAG_CHANGE_DIRECTION: add_change(t, e, &HEADS[1]); break;
    case TAG_ACCEL: add_accel(t, e); break;
    case TAG_VANISH: ADD("\n(vanish)"); break;
    case TAG_WAIT:
        ADD("\n");
        add_call(t, "pause", e, false);
        break;
    default:
        for (const struct element *step = e->first; step; step = step->next) add_step(t, step);
    }
}

static void add_step(struct translator *t, const struct element *e) {
    if (callee(e)) {
        open_call(t, e);
        ADD(")");
    } else {
        add_contents(t, e);
    }
}

// ---- Functions ----

// Its actions get a function of their own, where `speed` and `dir` are the builtins again.
static void add_bullet(struct translator *t, const struct element *bullet) {
    bool acts = element_child_or_ref(bullet, TAG_ACTION);
    EACH_HEAD(h) {
        if (!element_child(bullet, h->tag)) ADD(" :%s nil", h->name);
    }
    ADD("]\n(shoot");
    EACH_HEAD(h) {
        ADD(" :%s", h->name);
        if (element_child(bullet, h->tag)) h->add(t, element_child(bullet, h->tag));
        if (!element_child(bullet, h->tag)) ADD(" %s", h->name);
    }
    if (!acts) {
        ADD(")");
        return;
    }
    const char *name = strchr(bullet->function, '-') + 1;
    ADD(bullet->arity ? " :do (fn [] (%sfly-%s" : " :do %sfly-%s", t->prefix, name);
    add_parameters(t, bullet);
    ADD("%s))\n\n(defn %sfly-%s [", bullet->arity ? "))" : "", t->prefix, name);
    add_parameters(t, bullet);
    ADD("]");
    add_actions(t, bullet);
}

static void add_function(struct translator *t, const struct element *e) {
    ADD("(defn %s%s [", t->prefix, e->function);
    add_parameters(t, e);
    if (e->tag == TAG_BULLET) {
        add_bullet(t, e);
    } else {
        ADD("]");
        add_contents(t, e);
    }
    ADD(")\n\n");
}

static void add_main(struct translator *t, const char *entry) {
    const struct document *d = &t->document;
    size_t tops = 0;
    for (size_t i = 0; i < d->label_count; i++) tops += element_is_top(d->labelled[i]);
    if (tops == 0) ADD("; No action's label starts with \"top\", so nothing is fired.\n");
    ADD("(defn %s []\n(set-dir 270)%s", entry ? entry : "main", tops > 1 ? "\n(par" : "");
    for (size_t i = 0; i < d->label_count; i++) {
        const struct element *top = d->labelled[i];
        if (!element_is_top(top)) continue;
        ADD(top->arity ? "\n(act (fn [] (%s%s" : "\n(act %s%s", t->prefix, top->function);
        for (uint32_t n = 0; n < top->arity; n++) ADD(" 1");
        ADD(top->arity ? ")))" : ")");
    }
    ADD(tops > 1 ? "))\n\n" : ")\n\n");
}

// The bullet "bigSeed" is fired by `shoot-big-seed`. A name that is taken gets the label's number.
static bool name_function(struct document *d, size_t index) {
    struct element *e = d->labelled[index];
    char name[2 * NAME_BYTES];
    int size = sprintf(name, e->tag == TAG_ACTION ? "do-"
                             : e->tag == TAG_FIRE ? "fire-"
                                                  : "shoot-");
    for (const unsigned char *c = (const unsigned char *)e->label; *c && size < NAME_BYTES; c++) {
        bool breaks =
            !isalnum(*c) || (isupper(*c) && c > (const unsigned char *)e->label && islower(c[-1]));
        if (breaks && name[size - 1] != '-') name[size++] = '-';
        if (isalnum(*c)) name[size++] = (char)tolower(*c);
    }
    name[size] = '\0';
    bool taken = name[size - 1] == '-';
    for (size_t i = 0; i < index && !taken; i++) taken = !strcmp(d->labelled[i]->function, name);
    if (taken) size += sprintf(name + size, "_%zu", index + 1);
    e->function = bs_arena_text(&d->arena, name, (size_t)size);
    return e->function != NULL;
}

static char *translate(struct translator *t, const char *name, const char *entry,
                       volley_error *error) {
    struct document *d = &t->document;
    t->horizontal = d->root->type == TYPE_HORIZONTAL;
    for (size_t i = 0; i < d->label_count; i++)
        if (!name_function(d, i)) return volley_fail(error, "out of memory"), NULL;
    ADD("; Imported from BulletML.\n\n");
    if (entry) snprintf(t->prefix, sizeof t->prefix, "%s-", entry);
    add_main(t, entry);
    for (size_t i = 0; i < d->label_count; i++)
        if (d->labelled[i]->called || d->labelled[i]->parent == d->root)
            add_function(t, d->labelled[i]);
    return script_finish(&t->script, name, error);
}

static bool is_free_name(const char *name) {
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return islower((unsigned char)name[0]) && !name[size] && size <= NAME_BYTES &&
           !script_uses_name(name);
}

char *bulletml_import(const char *name, const char *xml, size_t size, const char *entry,
                      volley_error *error) {
    struct translator t = {0};
    if (entry && !is_free_name(entry))
        return volley_fail(error, "\"%s\" is taken, or is not a name such as pattern-2", entry),
               NULL;
    bool read = size <= BULLETML_BYTES_MAX
                    ? document_read(&t.document, name, xml, size, error)
                    : volley_fail(error, "%s is larger than %d bytes", name, BULLETML_BYTES_MAX);
    char *text = read ? translate(&t, name, entry, error) : NULL;
    bs_arena_free(&t.document.arena);
    return text;
}
