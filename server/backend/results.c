// The results of matches, in the order in which they ended.
#include "server/backend/results.h"

#include "host/system/file.h"
#include "server/wall_clock.h"

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Every line begins so, which lets a page be cut from a file without parsing it.
#define LINE_START "{\"cursor\":\""

enum { RESULTS_FORMAT = 1, FILE_BYTES_MAX = 64 << 20, FILES_SEARCHED_FOR_REPEATS = 3 };

struct unwritten_result {
    struct work link;
    uint64_t cursor;
    struct buffer line;
};

// ---- Files ----

static void file_path(const struct results *results, uint64_t first_cursor, char path[PATH_MAX]) {
    char name[STORE_NAME_BYTES];
    snprintf(name, sizeof name, RESULTS_FOLDER "/%020" PRIu64, first_cursor);
    store_path(results->store, name, ".jsonl", path);
}

// Appends the file's whole lines. A file that an operator has deleted has none.
static bool read_file(const struct results *results, size_t index, struct buffer *lines,
                      volley_error *error) {
    char path[PATH_MAX];
    size_t size;
    file_path(results, results->files[index], path);
    if (access(path, F_OK) != 0) return true;
    char *text = file_read(path, FILE_BYTES_MAX, &size, error);
    if (!text) return false;
    while (size > 0 && text[size - 1] != '\n') size--;
    bool good = buffer_append(lines, text, size) || volley_fail(error, "out of memory");
    free(text);
    return good;
}

struct line {
    const char *text;
    size_t size;     // Without its line feed.
    uint64_t cursor; // 0 if the line is not a result.
};

// Gives the line at `*offset`, and moves past it.
static bool next_line(const struct buffer *lines, size_t *offset, struct line *line) {
    if (*offset >= lines->size) return false;
    const char *text = (const char *)lines->bytes + *offset;
    const char *end = memchr(text, '\n', lines->size - *offset);
    assert(end);
    *line = (struct line){text, (size_t)(end - text)};
    *offset += line->size + 1;
    if (strncmp(text, LINE_START, strlen(LINE_START)) == 0 && end[-1] == '}')
        line->cursor = strtoull(text + strlen(LINE_START), NULL, 10);
    return true;
}

static void sync_last_file(struct results *results) {
    if (!results->unsynced) return;
    char path[PATH_MAX];
    file_path(results, results->files[results->file_count - 1], path);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) return;
    results->unsynced = fdatasync(file) != 0;
    close(file);
}

static void add_file(struct results *results, uint64_t first_cursor) {
    if (results->file_count == RESULT_FILES_MAX) {
        char path[PATH_MAX];
        file_path(results, results->files[0], path);
        unlink(path);
        memmove(results->files, results->files + 1, --results->file_count * sizeof *results->files);
    }
    results->files[results->file_count++] = first_cursor;
    results->lines_in_last_file = 0;
}

// A power cut may have left half a line, which would spoil the next.
static bool resume_last_file(struct results *results, volley_error *error) {
    struct buffer lines = {0};
    struct line line;
    char path[PATH_MAX];
    results->last_cursor = results->files[results->file_count - 1];
    file_path(results, results->last_cursor, path);
    if (!read_file(results, results->file_count - 1, &lines, error)) return false;
    for (size_t offset = 0; next_line(&lines, &offset, &line); results->lines_in_last_file++)
        if (results->last_cursor < line.cursor) results->last_cursor = line.cursor;
    bool good = truncate(path, (off_t)lines.size) == 0 || file_fail(error, path);
    buffer_free(&lines);
    return good;
}

bool results_open(struct results *results, struct store *store, volley_error *error) {
    *results = (struct results){.store = store};
    struct listing found = store_list(store, RESULTS_FOLDER, "????????????????????.jsonl");
    for (size_t i = 0; i < found.count; i++) {
        uint64_t first_cursor = strtoull(found.names[i], NULL, 10);
        if (first_cursor > 0) add_file(results, first_cursor);
    }
    free(found.names);
    return results->file_count == 0 || resume_last_file(results, error);
}

// ---- Adding ----

static void forget_oldest_unwritten(struct results *results) {
    struct unwritten_result *oldest = (void *)work_list_pop(&results->unwritten);
    results->unwritten_count--;
    buffer_free(&oldest->line);
    free(oldest);
}

bool results_flush(struct results *results, volley_error *error) {
    char path[PATH_MAX];
    while (results->store->folder && results->unwritten.first) {
        const struct unwritten_result *oldest = (void *)results->unwritten.first;
        store_path(results->store, RESULTS_FOLDER, "", path);
        if (!file_make_folder(path, error)) return false;
        if (results->file_count == 0 || results->lines_in_last_file >= RESULTS_PER_FILE) {
            sync_last_file(results);
            add_file(results, oldest->cursor);
        }
        file_path(results, results->files[results->file_count - 1], path);
        if (!disk_append_whole(path, &oldest->line, FILE_SHARED, error)) return false;
        results->lines_in_last_file++;
        results->unsynced = true;
        forget_oldest_unwritten(results);
    }
    return true;
}

static void flush_or_count(struct results *results) {
    volley_error error;
    if (!results_flush(results, &error)) disk_note_failure(&results->store->disk, error.message);
}

static bool is_of_instance(const struct line *line, const char *instance) {
    if (!memmem(line->text, line->size, instance, strlen(instance))) return false;
    cJSON *result = json_parse(line->text, line->size, NULL);
    bool same = strcmp(json_get_text(result, "instance"), instance) == 0;
    cJSON_Delete(result);
    return same;
}

static bool holds_instance(const struct results *results, const char *instance) {
    struct buffer lines = {0};
    for (size_t age = 0; age < FILES_SEARCHED_FOR_REPEATS && age < results->file_count; age++)
        read_file(results, results->file_count - 1 - age, &lines, NULL);
    struct line line;
    bool found = false;
    for (size_t offset = 0; !found && next_line(&lines, &offset, &line);)
        found = is_of_instance(&line, instance);
    buffer_free(&lines);
    return found;
}

static uint64_t next_cursor(struct results *results) {
    uint64_t now_us = wall_clock_us();
    results->last_cursor = now_us > results->last_cursor ? now_us : results->last_cursor + 1;
    return results->last_cursor;
}

struct addition {
    struct results *results;
    char repeated_instance[STORE_NAME_BYTES / 2]; // Or "".
};

// The job's bytes are the result's line without a cursor.
static bool add(struct disk_job *job, volley_error *error) {
    const struct addition *addition = job->details;
    struct results *results = addition->results;
    if (addition->repeated_instance[0] && holds_instance(results, addition->repeated_instance))
        return true;

    char start[64];
    struct unwritten_result *added = calloc(1, sizeof *added);
    if (!added || !buffer_reserve(&added->line, sizeof start + job->bytes.size)) {
        free(added);
        return volley_fail(error, "out of memory");
    }
    added->cursor = next_cursor(results);
    int size = snprintf(start, sizeof start, LINE_START "%" PRIu64 "\",\"format\":%d,",
                        added->cursor, RESULTS_FORMAT);
    buffer_append(&added->line, start, (size_t)size);
    buffer_append(&added->line, job->bytes.bytes + 1, job->bytes.size - 1);
    work_list_push(&results->unwritten, &added->link);
    if (++results->unwritten_count > RESULTS_IN_MEMORY_MAX) forget_oldest_unwritten(results);
    flush_or_count(results);
    return true;
}

void results_add(struct results *results, const cJSON *result, bool may_repeat) {
    struct addition addition = {results};
    if (may_repeat)
        snprintf(addition.repeated_instance, sizeof addition.repeated_instance, "%s",
                 json_get_text(result, "instance"));
    struct disk_job job = {add, RESULTS_FOLDER, .details = &addition, sizeof addition};
    json_append_line(&job.bytes, result);
    if (job.bytes.size > 0) disk_submit(&results->store->disk, job);
}

static bool maintain(struct disk_job *job, volley_error *error) {
    (void)error;
    struct results *results = *(struct results *const *)job->details;
    flush_or_count(results);
    sync_last_file(results);
    return true;
}

void results_maintain(struct results *results) {
    disk_submit(&results->store->disk,
                (struct disk_job){maintain, RESULTS_FOLDER, .details = &results, sizeof results});
}

void results_close(struct results *results) {
    if (!results->store) return;
    flush_or_count(results);
    sync_last_file(results);
    while (results->unwritten.first) forget_oldest_unwritten(results);
}

// ---- Reading ----

// Gives lines among which the page is. With no cursor, the last two files hold a whole page.
static bool gather_lines(const struct results *results, const uint64_t *after, size_t limit,
                         struct buffer *lines, volley_error *error) {
    size_t index = results->file_count > 2 ? results->file_count - 2 : 0, found = 0, offset = 0;
    if (after) index = 0;
    while (after && index + 1 < results->file_count && results->files[index + 1] <= *after) index++;

    struct line line;
    for (; index < results->file_count && found < limit; index++) {
        if (!read_file(results, index, lines, error)) return false;
        while (after && next_line(lines, &offset, &line)) found += line.cursor > *after;
    }
    for (const struct work *link = results->unwritten.first; link && found < limit;
         link = link->next) {
        const struct unwritten_result *result = (const void *)link;
        if (after && result->cursor <= *after) continue;
        if (!buffer_append(lines, result->line.bytes, result->line.size))
            return volley_fail(error, "out of memory");
        found += after != NULL;
    }
    return true;
}

static void write_page(const struct buffer *lines, const uint64_t *after, size_t limit,
                       struct buffer *page) {
    struct line line;
    size_t count = 0, written = 0;
    for (size_t offset = 0; next_line(lines, &offset, &line);) count += line.cursor > 0;
    size_t to_skip = !after && count > limit ? count - limit : 0;

    buffer_append(page, "[", 1);
    for (size_t offset = 0; written < limit && next_line(lines, &offset, &line);) {
        if (line.cursor <= (after ? *after : 0)) continue;
        if (to_skip > 0) {
            to_skip--;
            continue;
        }
        if (written++ > 0) buffer_append(page, ",", 1);
        buffer_append(page, line.text, line.size);
    }
    buffer_append(page, "]", 1);
}

bool results_read_page(struct results *results, const uint64_t *after, size_t limit,
                       struct buffer *page, volley_error *error) {
    assert(limit <= RESULTS_PER_FILE);
    sync_last_file(results);
    struct buffer lines = {0};
    bool good = gather_lines(results, after, limit, &lines, error);
    if (good && !buffer_reserve(page, lines.size + sizeof "[]"))
        good = volley_fail(error, "out of memory");
    if (good) write_page(&lines, after, limit, page);
    buffer_free(&lines);
    return good;
}
