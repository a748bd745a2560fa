// `volley token`: makes a server's key, or a token for one player.
#include "clients/cli/command.h"
#include "host/records/secret_file.h"
#include "host/system/file.h"
#include "proto/wire/setup.h"

#include <sodium.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int make_key(const command_call *call, const char *path) {
    uint8_t key[KEY_BYTES];
    char text[2 * KEY_BYTES + 1];
    volley_error error;
    if (access(path, F_OK) == 0)
        return command_fail(call, "%s exists, and a new key would void its tokens", path);
    randombytes_buf(key, sizeof key);
    sodium_bin2hex(text, sizeof text, key, sizeof key)[2 * KEY_BYTES] = '\n';
    return file_write(path, text, sizeof text, FILE_PRIVATE, &error)
               ? EXIT_OK
               : command_fail(call, "%s", error.message);
}

static bool read_guests(const char *text, struct claims *claims, volley_error *error) {
    cJSON *list = json_parse_input(text, strlen(text), error);
    const bool good = list && claims_read_guests(list, claims, error);
    cJSON_Delete(list);
    return good;
}

int command_token(const command_call *call) {
    static const char *const SEATS[] = {"0", "1", "2", "3", "spectator", NULL};
    const char *key_file = NULL, *match = NULL, *player = NULL, *seat = NULL, *data = NULL;
    const char *instance = NULL, *private_data = NULL, *guests = NULL;
    int64_t life_s = 600;
    bool new_key = false;
    const option table[] = {
        {"key-file", "FILE", "The server's key", .text = &key_file, .required = true},
        {"new-key", NULL, "Write a new key to that file, and make no token", .flag = &new_key},
        {"match", "NAME", "The match that it admits to", .text = &match},
        {"instance", "HEX", "The one instance of that match that it admits to", .text = &instance},
        {"seat", "SEAT", "The seat", .text = &seat, .choices = SEATS},
        {"player", "NAME", "Whom it admits", .text = &player},
        {"data", "JSON", "An object that the game gets when the player joins", .text = &data},
        {"private", "JSON", "An object for the result, which other players never see",
         .text = &private_data},
        {"guests", "JSON", "More players at the same machine: [{\"seat\": 1, \"player\": \"Bo\"}]",
         .text = &guests},
        {"expires-in", "SECONDS", "How long it can be first used for", .integer = &life_s, .min = 1,
         .max = 31 * 86400},
        {0},
    };
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;
    if (sodium_init() < 0) return command_fail(call, "cannot start libsodium");
    if (new_key && (match || player || seat || instance || data || private_data || guests))
        return options_usage_error(call->program,
                                   "--new-key makes no token, so it takes only --key-file");
    if (new_key) return make_key(call, key_file);
    if (!match || !player || !seat)
        return options_usage_error(call->program, "a token needs --match, --seat and --player");
    if (strlen(match) > VOLLEY_NAME_MAX || strlen(player) > VOLLEY_NAME_MAX)
        return options_usage_error(call->program, "--match and --player take at most %d bytes",
                                   VOLLEY_NAME_MAX);

    struct claims claims = {.seat = seat[1] ? VOLLEY_SPECTATOR : seat[0] - '0',
                            .expires_unix_s = (uint32_t)(time(NULL) + life_s)};
    strcpy(claims.match, match);
    strcpy(claims.player, player);
    uint8_t key[KEY_BYTES];
    char token[VOLLEY_TOKEN_MAX + 1];
    volley_error error;
    if (instance && (!json_parse_hash(instance, &claims.instance) || claims.instance == 0))
        return options_usage_error(call->program, "--instance takes 16 hex digits, not all zero");
    if (!json_object_compact(data, "--data", claims.data, sizeof claims.data, &error) ||
        !json_object_compact(private_data, "--private", claims.private_data,
                             sizeof claims.private_data, &error))
        return options_usage_error(call->program, "%s", error.message);
    if (guests && !read_guests(guests, &claims, &error))
        return options_usage_error(call->program, "--guests: %s", error.message);
    if (!key_read(key_file, key, &error) || !token_mint(key, &claims, token, &error))
        return command_fail(call, "%s", error.message);
    puts(token);
    return EXIT_OK;
}
