// Reads the files that hold a key, an admin secret or a ticket.
#include "host/records/secret_file.h"

#include "host/system/file.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { SECRET_FILE_MAX = 4096 };

bool secret_read(const char *path, char *secret, size_t capacity, volley_error *error) {
    size_t size;
    char *text = file_read(path, SECRET_FILE_MAX, &size, error);
    if (!text) return false;
    const char *space = " \t\r\n", *start = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    start += strspn(start, space);
    size_t length = strcspn(start, space);
    bool good = length > 0 && length < capacity &&
                start + length + strspn(start + length, space) == text + size;
    if (good) snprintf(secret, capacity, "%.*s", (int)length, start);
    sodium_memzero(text, size);
    free(text);
    return good || volley_fail(error, "%s: expected one word of UTF-8, of at most %zu bytes", path,
                               capacity - 1);
}

bool key_read(const char *path, uint8_t key[KEY_BYTES], volley_error *error) {
    char text[SECRET_FILE_MAX];
    if (!secret_read(path, text, sizeof text, error)) return false;
    return (strlen(text) == 2 * KEY_BYTES &&
            sodium_hex2bin(key, KEY_BYTES, text, 2 * KEY_BYTES, NULL, NULL, NULL) == 0) ||
           volley_fail(error, "%s: a key is %d hex digits; make one with `volley token --new-key`",
                       path, 2 * KEY_BYTES);
}
