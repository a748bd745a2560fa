// Why a server turns a connection away.
#include "proto/wire/refusal.h"

#include "proto/wire/message.h"

#include <stdio.h>

static const struct {
    const char *label, *text;
    bool retry;
} TABLE[] = {
#define X(name, label, retry, text) {label, text, retry},
    REFUSALS(X)
#undef X
};

const char *refusal_label(enum refusal refusal) {
    return TABLE[refusal].label;
}

const char *refusal_text(enum refusal refusal) {
    return TABLE[refusal].text;
}

bool refusal_is_final(enum refusal refusal) {
    return refusal >= REFUSAL_COUNT || !TABLE[refusal].retry;
}

size_t refusal_write(uint8_t bytes[VOLLEY_MESSAGE_MAX], enum refusal refusal, const char *text) {
    struct message message = {.type = MESSAGE_REFUSAL, .refusal = refusal};
    snprintf(message.text, sizeof message.text, "%s", text ? text : refusal_text(refusal));
    return message_write(bytes, &message);
}
