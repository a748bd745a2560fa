// A token; its claims; a sealed message; and a datagram as ENet would get it.
#include "host/net/inspect.h"
#include "proto/wire/encryption.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const uint8_t KEY[KEY_BYTES];
    uint8_t secret[TOKEN_SECRET_BYTES], opened[VOLLEY_MESSAGE_MAX];
    char *text = memcpy(calloc(1, size + 1), bytes, size), token[VOLLEY_TOKEN_MAX + 1];
    struct claims claims;
    size_t public_size;
    if (token_split(text, &public_size, secret, NULL))
        token_open(KEY, text, public_size, &claims, secret, NULL);

    cJSON *object = json_parse(text, size, NULL);
    if (claims_read(object, &claims, NULL) && token_mint(KEY, &claims, token, NULL) &&
        !(token_split(token, &public_size, secret, NULL) &&
          token_open(KEY, token, public_size, &claims, secret, NULL)))
        abort();
    cJSON_Delete(object);
    free(text);

    struct buffer public_part = {0};
    if (size > 0 && (bytes[0] == HANDSHAKE_PART || bytes[0] == HANDSHAKE_REQUEST))
        while (handshake_collect(&public_part, bytes, size, NULL))
            if (public_part.size > VOLLEY_TOKEN_MAX) abort();
    buffer_free(&public_part);

    struct encryption encryption;
    encryption_start(&encryption, true, KEY, KEY, KEY);
    if (decrypt_message(&encryption, size % 2, bytes, size, opened) > 0) abort();
    datagram_inspect(bytes, size, &(struct datagram_facts){0});
    return 0;
}
