// Reads the files that hold a key, an admin secret or a ticket.
#include "host/records/secret_file.h"

#include "host/system/file.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { SECRET_FILE_MAX = 4096 };

static bool copy_only_word(const char *text, size_t size, char *word, size_t capacity) {
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF", SPACE[] = " \t\r\n";
    const char *start = text;
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        start += strlen(BYTE_ORDER_MARK);
    start += strspn(start, SPACE);
    size_t length = strcspn(start, SPACE);
    if (length == 0 || length >= capacity) return false;
    if (start + length + strspn(start + length, SPACE) != text + size) return false;
    snprintf(word, capacity, "%.*s", (int)length, start);
    return true;
}

bool secret_read(const char *path, char *secret, size_t capacity, volley_error *error) {
    size_t size;
    char *text = file_read(path, SECRET_FILE_MAX, &size, error);
    if (!text) return false;
    bool copied = copy_only_word(text, size, secret, capacity);
    sodium_memzero(text, size);
    free(text);
    if (copied) return true;
    return volley_fail(error, "%s: expected one word of UTF-8, of at most %zu bytes", path,
                       capacity - 1);
}

bool key_read(const char *path, uint8_t key[KEY_BYTES], volley_error *error) {
    char text[SECRET_FILE_MAX];
    if (!secret_read(path, text, sizeof text, error)) return false;
    bool is_key = strlen(text) == 2 * KEY_BYTES &&
                  sodium_hex2bin(key, KEY_BYTES, text, 2 * KEY_BYTES, NULL, NULL, NULL) == 0;
    sodium_memzero(text, sizeof text);
    if (is_key) return true;
    return volley_fail(error, "%s: a key is %d hex digits; make one with `volley token --new-key`",
                       path, 2 * KEY_BYTES);
}
