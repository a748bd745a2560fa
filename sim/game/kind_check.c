// Finds the kinds that a pack's scripts name and its game.json leaves out.
//
// A kind is seen where it is written out: after `spawn`, or after `:kind`. One that a script works
// out as it runs is reported then, as a warning of the game.
#include "sim/game/game.h"

#include <stdio.h>
#include <string.h>

struct words {
    const char *at, *end;
    uint32_t line;
};

static bool is_separator(char character) {
    return strchr(" \t\r\n,()[];\"", character) != NULL;
}

static void skip_through(struct words *words, char last) {
    for (words->at++; words->at < words->end && *words->at != last; words->at++) {
        words->line += *words->at == '\n';
        if (last == '"' && *words->at == '\\' && words->at + 1 < words->end) words->at++;
    }
}

// Gives the next word outside comments and strings, cut to fit, or returns false at the end.
static bool next_word(struct words *words, char word[BS_MAX_NAME_BYTES + 1]) {
    for (; words->at < words->end && is_separator(*words->at); words->at++) {
        if (*words->at == ';')
            skip_through(words, '\n');
        else if (*words->at == '"')
            skip_through(words, '"');
        if (words->at == words->end) return false;
        words->line += *words->at == '\n';
    }
    const char *start = words->at;
    while (words->at < words->end && !is_separator(*words->at)) words->at++;
    snprintf(word, BS_MAX_NAME_BYTES + 1, "%.*s", (int)(words->at - start), start);
    return words->at > start;
}

static bool check_script(const game_config *config, const volley_file *file, volley_error *error) {
    const char *text = (const char *)file->bytes;
    struct words words = {text, text + file->size, 1};
    char word[BS_MAX_NAME_BYTES + 1];
    bool names_kind = false;
    while (next_word(&words, word)) {
        bool is_kind = names_kind && word[0] == '\'';
        if (is_kind && config_find_kind(config, word + 1) == config->kind_count)
            return volley_fail(error, "%s:%u: \"kinds\" in " CONFIG_FILE " has no \"%s\"",
                               file->name, (unsigned)words.line, word + 1);
        names_kind = strcmp(word, "spawn") == 0 || strcmp(word, ":kind") == 0;
    }
    return true;
}

bool kinds_check(const void *loaded, const volley_pack *pack, volley_error *error) {
    const game_config *config = &((const content *)loaded)->config;
    for (const volley_file *file = pack->files; file < pack->files + pack->file_count; file++) {
        if (file->size == 0 || strcmp(file->name, CONFIG_FILE) == 0) continue;
        if (!check_script(config, file, error)) return false;
    }
    return true;
}
