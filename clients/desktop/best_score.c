// The best score for each pack, kept in the user's data folder: one number to a file.
#include "clients/desktop/best_score.h"

#include "host/system/file.h"
#include "sim/hash/hash.h"
#include "volley/shooter.h"

#include <SDL.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { SCORE_BYTES = 64 };

// The default pack's file has no suffix, as in version 0.1. Any other pack is named by a hash,
// since its name comes from a server and may not be fit for a path.
static bool find_path(char path[PATH_MAX], const char *pack) {
    char *folder = SDL_GetPrefPath("", "volley");
    if (!folder) return false;
    if (strcmp(pack, volley_shooter_rules()->packs[0]->name) == 0) {
        snprintf(path, PATH_MAX, "%sbest-score", folder);
    } else {
        snprintf(path, PATH_MAX, "%sbest-score-%016" PRIx64, folder,
                 hash_bytes(pack, strlen(pack)));
    }
    SDL_free(folder);
    return true;
}

uint64_t best_score_raise(const char *pack, uint64_t score) {
    char path[PATH_MAX];
    if (!find_path(path, pack)) return score;
    char *stored = file_read(path, SCORE_BYTES, &(size_t){0}, NULL);
    uint64_t best = stored ? strtoull(stored, NULL, 10) : 0;
    free(stored);
    if (score <= best) return best;

    char text[SCORE_BYTES];
    int size = snprintf(text, sizeof text, "%" PRIu64 "\n", score);
    file_write(path, text, (size_t)size, FILE_SHARED, NULL);
    return score;
}
