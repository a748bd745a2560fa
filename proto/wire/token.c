// Join tokens.
#include "proto/wire/token.h"

#include "proto/wire/seat_set.h"

#include <assert.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "v1."
#define INVALID "the token is not valid: "

enum { BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING, SECRET_TEXT_BYTES = 44 };

// Any claims without guests fit this, even if each byte of both names is a quote that needs
// escaping. The last term is for the keys and the short values.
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

static bool read_player(const cJSON *object, char *player, char *data, char *private_data,
                        volley_error *error) {
    return json_get_name(object, "player", player, error) &&
           json_get_object(object, "data", data, VOLLEY_PLAYER_DATA_MAX + 1, error) &&
           json_get_object(object, "private", private_data, TOKEN_PRIVATE_MAX + 1, error);
}

bool claims_read_guests(const cJSON *list, struct claims *claims, volley_error *error) {
    claims->guest_count = 0;
    if (!list || cJSON_IsNull(list)) return true;
    if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) > GUESTS_MAX)
        return volley_fail(error, "\"guests\" must be a list of at most %d players", GUESTS_MAX);
    if (claims->seat == VOLLEY_SPECTATOR && list->child)
        return volley_fail(error, "a spectator has no \"guests\"");

    seat_set taken = list->child ? seat_bit(claims->seat) : 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        const uint32_t index = claims->guest_count++;
        struct guest *guest = &claims->guests[index];
        uint32_t seat = 0;
        volley_error why;
        if (!json_get_whole(item, "seat", &seat) || seat >= VOLLEY_SEATS_MAX ||
            seats_have(taken, (int)seat))
            return volley_fail(error,
                               "each of \"guests\" needs a \"seat\" of its own, from 0 to %d",
                               VOLLEY_SEATS_MAX - 1);
        guest->seat = (int)seat;
        taken |= seat_bit(guest->seat);
        if (!read_player(item, guest->player, guest->data, claims->guests_private_data[index],
                         &why))
            return volley_fail(error, "in \"guests\", %s", why.message);
    }
    return true;
}

bool claims_read(const cJSON *object, struct claims *claims, volley_error *error) {
    uint32_t seat = 0;
    bool watches = strcmp(json_get_text(object, "seat"), "spectator") == 0;
    if (!watches && (!json_get_whole(object, "seat", &seat) || seat >= VOLLEY_SEATS_MAX))
        return volley_fail(error, "\"seat\" must be from 0 to %d, or \"spectator\"",
                           VOLLEY_SEATS_MAX - 1);
    claims->seat = watches ? VOLLEY_SPECTATOR : (int)seat;
    if (!json_get_whole(object, "expires", &claims->expires_unix_s))
        return volley_fail(error, "\"expires\" must be whole seconds since 1970");
    return json_get_name(object, "match", claims->match, error) &&
           read_player(object, claims->player, claims->data, claims->private_data, error) &&
           read_instance(object, &claims->instance, error) &&
           claims_read_guests(cJSON_GetObjectItemCaseSensitive(object, "guests"), claims, error);
}

static void add_player(cJSON *object, int seat, const char *player, const char *data,
                       const char *private_data) {
    cJSON_AddItemToObject(object, "seat",
                          seat < 0 ? cJSON_CreateString("spectator") : cJSON_CreateNumber(seat));
    cJSON_AddStringToObject(object, "player", player);
    if (data[0]) cJSON_AddRawToObject(object, "data", data);
    if (private_data[0]) cJSON_AddRawToObject(object, "private", private_data);
}

static bool parse_claims(const char *text, size_t size, struct claims *claims,
                         volley_error *error) {
    volley_error why = {"it is another kind of value"};
    cJSON *object = json_parse_input(text, size, &why);
    const bool good =
        cJSON_IsObject(object)
            ? claims_read(object, claims, error)
            : volley_fail(error, "its claims must be one JSON object: %s", why.message);
    cJSON_Delete(object);
    return good;
}

// Returns JSON that a server will take, for `cJSON_free`; or NULL and why.
static char *write_claims(const struct claims *claims, volley_error *error) {
    uint8_t nonce[8];
    randombytes_buf(nonce, sizeof nonce);
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "match", claims->match);
    add_player(object, claims->seat, claims->player, claims->data, claims->private_data);
    cJSON_AddNumberToObject(object, "expires", claims->expires_unix_s);
    if (claims->instance) json_add_hash(object, "instance", claims->instance);
    cJSON *guests = claims->guest_count > 0 ? cJSON_AddArrayToObject(object, "guests") : NULL;
    for (uint32_t i = 0; i < claims->guest_count; i++) {
        const struct guest *guest = &claims->guests[i];
        cJSON *item = cJSON_CreateObject();
        add_player(item, guest->seat, guest->player, guest->data, claims->guests_private_data[i]);
        cJSON_AddItemToArray(guests, item);
    }
    json_add_hex(object, "nonce", nonce, sizeof nonce);
    struct claims checked = {0};
    const bool is_valid = claims_read(object, &checked, error);
    char *text = is_valid ? cJSON_PrintUnformatted(object) : NULL;
    cJSON_Delete(object);
    if (text && parse_claims(text, strlen(text), &checked, error)) return text;
    if (is_valid && !text) volley_fail(error, "out of memory");
    cJSON_free(text);
    return NULL;
}

bool token_mint(const uint8_t key[KEY_BYTES], const struct claims *claims,
                char token[VOLLEY_TOKEN_MAX + 1], volley_error *error) {
    uint8_t secret[TOKEN_SECRET_BYTES];
    char *text = write_claims(claims, error);
    if (!text) return false;
    const size_t claims_size = sodium_base64_encoded_len(strlen(text), BASE64) - 1;
    const bool fits = token_check_size(strlen(PREFIX) + claims_size + SECRET_TEXT_BYTES, error);
    if (fits) {
        char *end = strcpy(token, PREFIX) + strlen(PREFIX);
        sodium_bin2base64(end, claims_size + 1, (const uint8_t *)text, strlen(text), BASE64);
        end += claims_size;
        crypto_auth_hmacsha256(secret, (const uint8_t *)token, (size_t)(end - token), key);
        *end++ = '.';
        sodium_bin2base64(end, SECRET_TEXT_BYTES, secret, sizeof secret, BASE64);
    }
    cJSON_free(text);
    return fits;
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

    volley_error why;
    return parse_claims(text, text_size, claims, &why) ||
           volley_fail(error, INVALID "%s", why.message);
}
