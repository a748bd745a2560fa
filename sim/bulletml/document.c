// A BulletML document as a tree.
#include "sim/bulletml/document.h"

#include <string.h>

const char *const TAG_NAMES[TAG_COUNT] = {
    [TAG_BULLETML] = "bulletml",
    [TAG_ACTION] = "action",
    [TAG_ACTION_REF] = "actionRef",
    [TAG_BULLET] = "bullet",
    [TAG_BULLET_REF] = "bulletRef",
    [TAG_FIRE] = "fire",
    [TAG_FIRE_REF] = "fireRef",
    [TAG_REPEAT] = "repeat",
    [TAG_CHANGE_DIRECTION] = "changeDirection",
    [TAG_CHANGE_SPEED] = "changeSpeed",
    [TAG_ACCEL] = "accel",
    [TAG_VANISH] = "vanish",
    [TAG_WAIT] = "wait",
    [TAG_DIRECTION] = "direction",
    [TAG_SPEED] = "speed",
    [TAG_HORIZONTAL] = "horizontal",
    [TAG_VERTICAL] = "vertical",
    [TAG_TIMES] = "times",
    [TAG_TERM] = "term",
    [TAG_PARAM] = "param",
};

bool element_is_top(const struct element *element) {
    return element->tag == TAG_ACTION && element->label && strncmp(element->label, "top", 3) == 0;
}

const struct element *element_child(const struct element *parent, enum tag tag) {
    const struct element *child = parent->first;
    while (child && child->tag != tag) child = child->next;
    return child;
}

const struct element *element_child_or_ref(const struct element *parent, enum tag tag) {
    const struct element *child = element_child(parent, tag);
    return child ? child : element_child(parent, tag + 1);
}
