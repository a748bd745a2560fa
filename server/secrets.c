// The secrets that the server was given, and the files that it must never send to anyone.
#include "server/secrets.h"

#include "host/records/secret_file.h"
#include "server/storage/store.h"

#include <ctype.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UNMISTAKABLE_BYTES = 12 };

static bool read_webhook_secret(struct secrets *secrets, const char *path, volley_error *error) {
    if (!secret_read(path, secrets->webhook_text, sizeof secrets->webhook_text, error))
        return false;
    secrets->webhook_keys.count = 1;
    if (webhook_key_parse(secrets->webhook_text, secrets->webhook_keys.items)) return true;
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

bool secrets_read(struct secrets *secrets, const struct settings *settings, volley_error *error) {
    *secrets = (struct secrets){.settings = settings};
    if (settings->key_file) {
        if (!key_read(settings->key_file, secrets->key, error)) return false;
        sodium_bin2hex(secrets->key_text, sizeof secrets->key_text, secrets->key, KEY_BYTES);
    }
    const char *admin_path = settings->admin_secret_file;
    if (admin_path && !secret_read(admin_path, secrets->admin_text, SECRET_TEXT_BYTES, error))
        return false;
    if (settings->fleet && !redis_url_parse(settings->fleet, &secrets->redis, error)) return false;
    if (settings->fleet_file && !read_redis_url(secrets, settings->fleet_file, error)) return false;
    if (!settings->webhook_secret_file) return true;
    return read_webhook_secret(secrets, settings->webhook_secret_file, error);
}

// ---- By content ----

static bool holds_text(const uint8_t *bytes, size_t size, const char *secret) {
    enum { BYTE_ORDER_MARK_AND_CRLF = 5 };
    size_t length = strlen(secret);
    if (length == 0) return false;
    if (length < UNMISTAKABLE_BYTES && size > length + BYTE_ORDER_MARK_AND_CRLF) return false;
    return memmem(bytes, size, secret, length) != NULL;
}

bool secrets_appear_in(const struct secrets *secrets, const uint8_t *bytes, size_t size) {
    char upper_key[sizeof secrets->key_text];
    for (size_t i = 0; i < sizeof upper_key; i++)
        upper_key[i] = (char)toupper((unsigned char)secrets->key_text[i]);
    const char *after_prefix = strchr(secrets->webhook_text, '_');
    const char *const texts[] = {secrets->key_text, upper_key, secrets->admin_text,
                                 secrets->redis.password, after_prefix ? after_prefix + 1 : ""};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (holds_text(bytes, size, texts[i])) return true;
    return false;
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
    const char *const paths[] = {settings->key_file,
                                 settings->admin_secret_file,
                                 settings->webhook_secret_file,
                                 settings->fleet_file,
                                 settings->web.key_file,
                                 settings->config,
                                 settings->data,
                                 "/proc/self/exe"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        if (is_at(file, paths[i])) return true;
    for (size_t i = 0; i < settings->games.count; i++)
        if (is_at(file, settings->games.items[i])) return true;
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
    return store_owns_name(name);
}

bool secrets_cover_path(const struct secrets *secrets, const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) return false;
    return is_own_file(secrets->settings, &file) || is_stored_data(secrets->settings->data, path);
}
