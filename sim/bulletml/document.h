// A BulletML document as a tree that obeys the format's grammar, with its references resolved.
#ifndef SIM_BULLETML_DOCUMENT_H
#define SIM_BULLETML_DOCUMENT_H

#include "sim/bulletml/formula.h"
#include "volley/rules.h"

enum { DOCUMENT_DEPTH_MAX = 32, DOCUMENT_LABELS_MAX = 1024 };

// Each reference follows what it refers to. From TAG_DIRECTION on, an element holds a formula.
enum tag {
    TAG_BULLETML,
    TAG_ACTION,
    TAG_ACTION_REF,
    TAG_BULLET,
    TAG_BULLET_REF,
    TAG_FIRE,
    TAG_FIRE_REF,
    TAG_REPEAT,
    TAG_CHANGE_DIRECTION,
    TAG_CHANGE_SPEED,
    TAG_ACCEL,
    TAG_VANISH,
    TAG_DIRECTION,
    TAG_SPEED,
    TAG_HORIZONTAL,
    TAG_VERTICAL,
    TAG_WAIT,
    TAG_TIMES,
    TAG_TERM,
    TAG_PARAM,
    TAG_COUNT
};

// The values of the `type` attribute.
enum type { TYPE_NONE, TYPE_AIM, TYPE_ABSOLUTE, TYPE_RELATIVE, TYPE_SEQUENCE, TYPE_HORIZONTAL };

struct element {
    enum tag tag;
    enum type type;
    unsigned long line;
    const char *label;
    const struct formula *formula;
    struct element *parent, *first, *last, *next;
    struct element *target; // Of a reference.
    uint32_t arity;         // The highest parameter that is used within it.
    uint32_t child_tags;    // A bit for each.
    bool called;            // It is referred to, or is a top action.
    const char *function;   // The translator's name for it.
};

struct document {
    arena arena;
    struct element *root;
    struct element *labelled[DOCUMENT_LABELS_MAX]; // Actions, bullets and fires, in order.
    size_t label_count;
};

// Start from {0}, and free the arena whether or not this succeeds.
bool document_read(struct document *d, const char *name, const char *xml, size_t size,
                   volley_error *error);

const struct element *element_child(const struct element *parent, enum tag tag);

// The child with this tag, or the one that refers to such an element.
const struct element *element_child_or_ref(const struct element *parent, enum tag tag);

bool element_is_top(const struct element *e);

#endif
