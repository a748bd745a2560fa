// Join tokens.
#include "proto/wire/token.h"

#include <assert.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "v1."
#define INVALID "the token is not valid: "

enum { BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING, SECRET_TEXT_BYTES = 44 };

// Any claims that we mint fit this, even if each byte of both names is a quote that needs escaping.
// The last term is for the keys and the short values.
enum { CLAIMS_TEXT_MAX = 4 * VOLLEY_NAME_MAX + VOLLEY_PLAYER_DATA_MAX + TOKEN_PRIVATE_MAX + 256 };
static_assert(sizeof PREFIX + sodium_base64_ENCODED_LEN(CLAIMS_TEXT_MAX, BASE64) +
                      SECRET_TEXT_BYTES <=
                  VOLLEY_TOKEN_MAX,
              "the largest claims must fit a token");

static bool read_instance(const cJSON *object, uint64_t *instance, volley_error *error) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, "instance");
    *instance = 0;
    if (!item || cJSON_IsNull(item)) return true;
    if (json_get_hash(object, "instance", instance) && *instance != 0) return true;
    return volley_fail(error, "\"instance\" must be a string of 16 hex digits, not all zero");
}

bool claims_read(const cJSON *object, struct claims *claims, volley_error *error) {
    uint32_t seat = 0;
    bool watches = strcmp(json_get_text(object, "seat"), "spectator") == 0;
    if (!watches && (!json_get_whole(object, "seat", &seat) || seat >= VOLLEY_SEATS))
        return volley_fail(error, "\"seat\" must be 0, 1 or \"spectator\"");
    claims->seat = watches ? VOLLEY_SPECTATOR : (int)seat;
    if (!json_get_whole(object, "expires", &claims->expires_unix_s))
        return volley_fail(error, "\"expires\" must be whole seconds since 1970");
    if (!json_get_name(object, "match", claims->match, error)) return false;
    if (!json_get_name(object, "player", claims->player, error)) return false;
    if (!read_instance(object, &claims->instance, error)) return false;
    if (!json_get_object(object, "data", claims->data, sizeof claims->data, error)) return false;
    return json_get_object(object, "private", claims->private_data, sizeof claims->private_data,
                           error);
}

bool token_mint(const uint8_t key[KEY_BYTES], const struct claims *claims,
                char token[VOLLEY_TOKEN_MAX + 1], volley_error *error) {
    uint8_t nonce[8], secret[TOKEN_SECRET_BYTES];
    randombytes_buf(nonce, sizeof nonce);
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "match", claims->match);
    cJSON_AddItemToObject(object, "seat",
                          claims->seat < 0 ? cJSON_CreateString("spectator")
                                           : cJSON_CreateNumber(claims->seat));
    cJSON_AddStringToObject(object, "player", claims->player);
    cJSON_AddNumberToObject(object, "expires", claims->expires_unix_s);
    if (claims->instance) json_add_hash(object, "instance", claims->instance);
    if (claims->data[0]) cJSON_AddRawToObject(object, "data", claims->data);
    if (claims->private_data[0]) cJSON_AddRawToObject(object, "private", claims->private_data);
    json_add_hex(object, "nonce", nonce, sizeof nonce);
    char text[CLAIMS_TEXT_MAX + 1] = "";
    bool good = claims_read(object, &(struct claims){0}, error);
    if (good && !cJSON_PrintPreallocated(object, text, sizeof text, false))
        good = volley_fail(error, "out of memory");
    cJSON_Delete(object);
    if (!good) return false;

    char *end = strcpy(token, PREFIX) + strlen(PREFIX);
    end += strlen(sodium_bin2base64(end, VOLLEY_TOKEN_MAX - sizeof PREFIX, (const uint8_t *)text,
                                    strlen(text), BASE64));
    crypto_auth_hmacsha256(secret, (const uint8_t *)token, (size_t)(end - token), key);
    *end++ = '.';
    sodium_bin2base64(end, SECRET_TEXT_BYTES, secret, sizeof secret, BASE64);
    return true;
}

bool token_split(const char *token, size_t *public_size, uint8_t secret[TOKEN_SECRET_BYTES],
                 volley_error *error) {
    if (!token_check_size(strlen(token), error)) return false;
    const char *dot = strrchr(token, '.');
    size_t size = 0;
    if (!dot || dot == token ||
        sodium_base642bin(secret, TOKEN_SECRET_BYTES, dot + 1, strlen(dot + 1), NULL, &size, NULL,
                          BASE64) != 0 ||
        size != TOKEN_SECRET_BYTES)
        return volley_fail(
            error, INVALID
            "it must end in a dot and a signature of 43 characters, in base64url with no padding");
    *public_size = (size_t)(dot - token);
    return true;
}

bool token_open(const uint8_t key[KEY_BYTES], const char *public_part, size_t size,
                struct claims *claims, uint8_t secret[TOKEN_SECRET_BYTES], volley_error *error) {
    char text[VOLLEY_TOKEN_MAX];
    size_t skipped = strlen(PREFIX), text_size;
    if (size < skipped || memcmp(public_part, PREFIX, skipped) != 0)
        return volley_fail(error, INVALID "it must start with \"" PREFIX "\"");
    if (sodium_base642bin((uint8_t *)text, sizeof text, public_part + skipped, size - skipped, NULL,
                          &text_size, NULL, BASE64) != 0)
        return volley_fail(error, INVALID "its claims must be in base64url, with no padding");
    crypto_auth_hmacsha256(secret, (const uint8_t *)public_part, size, key);
    crypto_generichash(claims->id, sizeof claims->id, secret, TOKEN_SECRET_BYTES, NULL, 0);

    volley_error why = {.message = "its claims must be one JSON object, in UTF-8"};
    cJSON *object = json_parse(text, text_size, NULL);
    bool good = cJSON_IsObject(object) && claims_read(object, claims, &why);
    cJSON_Delete(object);
    return good || volley_fail(error, INVALID "%s", why.message);
}
