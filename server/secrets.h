// The secrets that the server was given, and the files that it must never send to anyone.
#ifndef SERVER_SECRETS_H
#define SERVER_SECRETS_H

#include "server/common/keyring.h"
#include "server/outbound/webhook_message.h"
#include "server/settings.h"
#include "server/store/redis_url.h"

enum { SECRETS_MAX = 8, SECRET_TEXT_BYTES = 256 }; // Of each kind.

struct secrets {
    const struct settings *settings;
    struct keyring keyring;
    struct webhook_keys webhook_keys;
    char admin_texts[SECRETS_MAX][SECRET_TEXT_BYTES]; // Padded with zeros. Unused ones are "".
    size_t admin_count;
    char webhook_texts[SECRETS_MAX][SECRET_TEXT_BYTES];
    struct redis_url redis;
};

// The settings must outlive the secrets.
bool secrets_read(struct secrets *secrets, const struct settings *settings, volley_error *error);

// Whether this is one of the admin secrets. The time that it takes tells nothing of them.
bool secrets_admit_admin(const struct secrets *secrets, const char *token);

// Whether this is one of the server's own, by whatever name or link: a file of secrets, its config,
// its log, its program, a game's module, or its data folder or something that it keeps there.
bool secrets_cover_path(const struct secrets *secrets, const char *path);

// It keeps those files out of a pack, and any other that holds a copy of a secret.
struct pack_filter secrets_pack_filter(const struct secrets *secrets);

#endif
