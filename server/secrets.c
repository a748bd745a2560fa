// The secrets that the server was given, and the files that it must never send to anyone.
#include "server/secrets.h"

#include "host/records/secret_file.h"
#include "server/store/folder.h"

#include <assert.h>
#include <ctype.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UNMISTAKABLE_BYTES = 12 };

static_assert((int)SECRETS_MAX <= KEYS_MAX && (int)SECRETS_MAX <= WEBHOOK_KEYS_MAX,
              "each secret has a place");

static bool read_key(struct secrets *secrets, const char *path, volley_error *error) {
    uint8_t key[KEY_BYTES];
    if (!key_read(path, key, error)) return false;
    keyring_add(&secrets->keyring, key);
    return true;
}

static bool read_admin_secret(struct secrets *secrets, const char *path, volley_error *error) {
    char text[SECRET_TEXT_BYTES];
    if (!secret_read(path, text, sizeof text, error)) return false;
    strcpy(secrets->admin_texts[secrets->admin_count++], text);
    return true;
}

static bool read_webhook_secret(struct secrets *secrets, const char *path, volley_error *error) {
    struct webhook_keys *keys = &secrets->webhook_keys;
    char *text = secrets->webhook_texts[keys->count];
    if (!secret_read(path, text, SECRET_TEXT_BYTES, error)) return false;
    if (webhook_key_parse(text, &keys->items[keys->count++])) return true;
    return volley_fail(error,
                       "%s: a webhook's secret is whsec_ and then 24 to 64 bytes in base64; make "
                       "one with `echo whsec_$(openssl rand -base64 32)`",
                       path);
}

static bool read_redis_url(struct secrets *secrets, const char *path, volley_error *error) {
    char text[REDIS_URL_BYTES];
    volley_error why;
    if (!secret_read(path, text, sizeof text, error)) return false;
    return redis_url_parse(text, &secrets->redis, &why) ||
           volley_fail(error, "%s: %s", path, why.message);
}

static bool read_each(struct secrets *secrets, const char *flag, const struct repeated *paths,
                      bool (*read_one)(struct secrets *, const char *, volley_error *),
                      volley_error *error) {
    if (paths->count > SECRETS_MAX)
        return volley_fail(error, "%s may be given at most %d times", flag, SECRETS_MAX);
    for (size_t i = 0; i < paths->count; i++)
        if (!read_one(secrets, paths->items[i], error)) return false;
    return true;
}

bool secrets_read(struct secrets *secrets, const struct settings *settings, volley_error *error) {
    *secrets = (struct secrets){.settings = settings};
    if (settings->fleet && !redis_url_parse(settings->fleet, &secrets->redis, error)) return false;
    if (settings->fleet_file && !read_redis_url(secrets, settings->fleet_file, error)) return false;
    return read_each(secrets, "--key-file", &settings->key_files, read_key, error) &&
           read_each(secrets, "--admin-secret-file", &settings->admin_secret_files,
                     read_admin_secret, error) &&
           read_each(secrets, "--webhook-secret-file", &settings->webhook_secret_files,
                     read_webhook_secret, error);
}

bool secrets_admit_admin(const struct secrets *secrets, const char *token) {
    char padded[SECRET_TEXT_BYTES] = "";
    if (strlen(token) >= sizeof padded) return false;
    strcpy(padded, token);
    bool is_known = false;
    for (size_t i = 0; i < secrets->admin_count; i++)
        is_known |= sodium_memcmp(secrets->admin_texts[i], padded, sizeof padded) == 0;
    return is_known;
}

// ---- By content ----

static bool holds_text(const uint8_t *bytes, size_t size, const char *secret) {
    enum { BYTE_ORDER_MARK_AND_CRLF = 5 };
    size_t length = strlen(secret);
    if (length == 0) return false;
    if (length < UNMISTAKABLE_BYTES && size > length + BYTE_ORDER_MARK_AND_CRLF) return false;
    return memmem(bytes, size, secret, length) != NULL;
}

static bool holds_key(const uint8_t *bytes, size_t size, const struct key *key) {
    char text[2 * KEY_BYTES + 1];
    if (holds_text(bytes, size, sodium_bin2hex(text, sizeof text, key->bytes, KEY_BYTES)))
        return true;
    for (char *digit = text; *digit; digit++) *digit = (char)toupper((unsigned char)*digit);
    return holds_text(bytes, size, text);
}

// A secret that is short enough to turn up by chance counts only if it is the whole of the file.
static bool withholds_bytes(const void *context, const uint8_t *bytes, size_t size) {
    const struct secrets *secrets = context;
    bool appears = holds_text(bytes, size, secrets->redis.password);
    for (size_t i = 0; i < secrets->keyring.count; i++)
        appears |= holds_key(bytes, size, &secrets->keyring.keys[i]);
    for (size_t i = 0; i < secrets->admin_count; i++)
        appears |= holds_text(bytes, size, secrets->admin_texts[i]);
    for (size_t i = 0; i < secrets->webhook_keys.count; i++)
        appears |= holds_text(bytes, size, strchr(secrets->webhook_texts[i], '_') + 1);
    return appears;
}

// ---- By place ----

static bool same_file(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool is_at(const struct stat *file, const char *path) {
    struct stat status;
    return path && stat(path, &status) == 0 && same_file(file, &status);
}

static bool is_own_file(const struct settings *settings, const struct stat *file) {
    const struct repeated *const lists[] = {&settings->key_files, &settings->admin_secret_files,
                                            &settings->webhook_secret_files, &settings->games};
    const char *const paths[] = {settings->fleet_file, settings->web.key_file, settings->config,
                                 settings->data, "/proc/self/exe"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        if (is_at(file, paths[i])) return true;
    for (size_t list = 0; list < sizeof lists / sizeof lists[0]; list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (is_at(file, lists[list]->items[i])) return true;
    struct stat stream;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &stream) == 0 && same_file(file, &stream)) return true;
    return false;
}

// Other files may share the data folder, as when it is also a pack's.
static bool is_stored_data(const char *data_folder, const char *path) {
    char folder[PATH_MAX], real[PATH_MAX];
    if (!data_folder || !realpath(data_folder, folder) || !realpath(path, real)) return false;
    size_t length = strlen(folder);
    if (strncmp(real, folder, length) != 0 || real[length] != '/') return false;
    char *name = real + length + 1;
    name[strcspn(name, "/")] = '\0';
    return folder_owns_name(name);
}

bool secrets_cover_path(const struct secrets *secrets, const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) return false;
    return is_own_file(secrets->settings, &file) || is_stored_data(secrets->settings->data, path);
}

static bool withholds_path(const void *secrets, const char *path) {
    return secrets_cover_path(secrets, path);
}

struct pack_filter secrets_pack_filter(const struct secrets *secrets) {
    return (struct pack_filter){withholds_path, withholds_bytes, secrets};
}
