// A BulletML document as a tree. xml.h builds it, and grammar.h reduces it to what would run.
#ifndef SIM_BULLETML_DOCUMENT_H
#define SIM_BULLETML_DOCUMENT_H

#include "sim/bulletml/formula.h"

enum { DOCUMENT_DEPTH_MAX = 32, DOCUMENT_LABELS_MAX = 1024 };

// Each reference follows what it refers to. From TAG_WAIT on, an element holds a formula.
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
    TAG_WAIT,
    TAG_DIRECTION,
    TAG_SPEED,
    TAG_HORIZONTAL,
    TAG_VERTICAL,
    TAG_TIMES,
    TAG_TERM,
    TAG_PARAM,
    TAG_COUNT
};

extern const char *const TAG_NAMES[TAG_COUNT];

// Sets of tags, with a bit for each.
#define TAGS(name) (1U << TAG_##name)
#define TAGS_OR_REF(name) (TAGS(name) | TAGS(name##_REF))
enum {
    DEFINITION_TAGS = TAGS(ACTION) | TAGS(BULLET) | TAGS(FIRE),
    REFERENCE_TAGS = TAGS(ACTION_REF) | TAGS(BULLET_REF) | TAGS(FIRE_REF),
    VELOCITY_TAGS = TAGS(DIRECTION) | TAGS(SPEED),
    AXIS_TAGS = TAGS(HORIZONTAL) | TAGS(VERTICAL),
    // What can be run. The rest are values for their parents.
    STEP_TAGS = DEFINITION_TAGS | REFERENCE_TAGS | TAGS(REPEAT) | TAGS(CHANGE_DIRECTION) |
                TAGS(CHANGE_SPEED) | TAGS(ACCEL) | TAGS(VANISH) | TAGS(WAIT),
};

// The values of the `type` attribute.
enum type { TYPE_NONE, TYPE_AIM, TYPE_ABSOLUTE, TYPE_RELATIVE, TYPE_SEQUENCE };

enum element_use {
    USE_NONE,    // Ignored, or not yet checked.
    USE_REACHED, // A top action leads to the element.
    USE_SPARE    // The element is part of a definition that no top action leads to.
};

struct element {
    enum tag tag;
    enum type type;
    unsigned long line;
    const char *label; // Or NULL.
    const char *text;  // Of an element that holds a formula; else NULL.
    struct element *parent, *first, *next;

    // Found by grammar_check.
    const struct formula *formula;
    struct element *target; // Of a reference.
    uint32_t arity;         // The highest parameter that is used within the element.
    bool called;            // A reference leads to the element, or it is a top action.
    enum element_use use;

    const char *function; // The script's name for a labelled element.
};

// Start from {0}, and free the arena in the end.
struct document {
    arena arena;
    struct element *root;
    struct element *labelled[DOCUMENT_LABELS_MAX]; // Actions, bullets and fires, in order.
    size_t label_count;
    bool horizontal;
    bool uses_parameter_zero;
    bool drops_spares; // A fault is among the elements that no top action leads to.
};

static inline bool element_is(const struct element *element, uint32_t tags) {
    return (tags & 1U << element->tag) != 0;
}

bool element_is_top(const struct element *element);

// The first child with this tag, or NULL.
const struct element *element_child(const struct element *parent, enum tag tag);

// The first child with this tag, or else the first that refers to such an element, or NULL.
const struct element *element_child_or_ref(const struct element *parent, enum tag tag);

#endif
