// Counts a script's instructions and shots by line, for `volley run --profile`.
#include "clients/cli/scripts/profile.h"

#include "host/system/terminal.h"
#include "sim/game/script_limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_SHOWN = 15, WORST_ROWS_SHOWN = 5, SOURCE_BYTES_SHOWN = 60 };

struct profile_line {
    bs_place place;
    struct profile_cost total, worst;
    struct profile_cost latest; // In the tick after `latest_after` others.
    uint64_t latest_after;
};

static struct profile_line *lines_of(const struct profile *profile, size_t *count) {
    *count = profile->lines.size / sizeof(struct profile_line);
    return (struct profile_line *)(void *)profile->lines.bytes;
}

static void add(struct profile_cost *sum, struct profile_cost more) {
    sum->instructions += more.instructions;
    sum->shots += more.shots;
}

// ---- Counting ----

static int compare_functions(const bs_place *first, const bs_place *second) {
    int order = strcmp(first->file, second->file);
    return order != 0 ? order : strcmp(first->function, second->function);
}

static int compare_places(const bs_place *first, const bs_place *second) {
    int order = compare_functions(first, second);
    return order != 0 ? order : (first->line > second->line) - (first->line < second->line);
}

// Adds the line if it is new. NULL when out of memory.
static struct profile_line *find_line(struct profile *profile, const bs_place *place) {
    size_t count, low = 0;
    struct profile_line *lines = lines_of(profile, &count), added = {.place = *place};
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = compare_places(place, &lines[middle].place);
        if (order == 0) return &lines[middle];
        if (order > 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (!buffer_append(&profile->lines, &added, sizeof added)) return NULL;
    lines = lines_of(profile, &count);
    memmove(&lines[low + 1], &lines[low], (count - 1 - low) * sizeof *lines);
    lines[low] = added;
    return &lines[low];
}

static void charge(struct profile *profile, const bs_place *place, struct profile_cost cost) {
    struct profile_line *line = find_line(profile, place);
    if (!line) {
        profile->out_of_memory = true;
        return;
    }
    if (line->latest_after != profile->ticks) line->latest = (struct profile_cost){0};
    line->latest_after = profile->ticks;
    add(&line->latest, cost);
    add(&line->total, cost);
    profile->tick.shots += cost.shots;
}

static void count_instructions(void *profile, const bs_place *place, uint64_t instructions) {
    charge(profile, place, (struct profile_cost){.instructions = instructions});
}

static void count_shot(void *profile, uint32_t id, const bs_place *place) {
    (void)id;
    charge(profile, place, (struct profile_cost){.shots = 1});
}

void profile_start(struct profile *profile, bs_vm *vm) {
    bs_set_cost_hook(vm, count_instructions, profile);
    bs_set_fire_hook(vm, count_shot, profile);
}

void profile_end_tick(struct profile *profile, bs_vm *vm) {
    profile->tick.instructions = bs_get_usage(vm).instructions;
    if (profile->ticks == 0 || profile->tick.instructions > profile->worst.instructions) {
        size_t count;
        struct profile_line *lines = lines_of(profile, &count);
        for (size_t i = 0; i < count; i++) {
            bool ran = lines[i].latest_after == profile->ticks;
            lines[i].worst = ran ? lines[i].latest : (struct profile_cost){0};
        }
        profile->worst = profile->tick;
        profile->worst_tick = bs_tick_count(vm);
    }
    size_t bullets = bs_bullets(vm).count;
    if (bullets > profile->most_bullets) profile->most_bullets = bullets;
    add(&profile->total, profile->tick);
    profile->tick = (struct profile_cost){0};
    profile->ticks++;
}

// ---- The report ----

// The costliest first.
static int compare_costs(const void *first_line, const void *second_line) {
    const struct profile_line *first = first_line, *second = second_line;
    if (first->total.instructions == second->total.instructions)
        return compare_places(&first->place, &second->place);
    return first->total.instructions > second->total.instructions ? -1 : 1;
}

static void print_cost(struct profile_cost cost, struct profile_cost whole) {
    double share = 100.0 * (double)cost.instructions / (double)whole.instructions;
    printf("%12" PRIu64 " %5.1f%% %9" PRIu64 "  ", cost.instructions, share, cost.shots);
}

static void print_function(const bs_place *place) {
    terminal_write(stdout, place->function);
    fputs(" (", stdout);
    terminal_write(stdout, place->file);
    puts(")");
}

static void print_line(const bs_place *place) {
    const char *text = place->source_line, *end = text + place->source_line_size;
    while (text < end && (*text == ' ' || *text == '\t')) text++;
    bool cut = end - text > SOURCE_BYTES_SHOWN;
    if (cut) end = text + SOURCE_BYTES_SHOWN;
    while (cut && end > text && (*end & 0xC0) == 0x80) end--; // To the start of a character.

    char excerpt[SOURCE_BYTES_SHOWN + sizeof "..."];
    snprintf(excerpt, sizeof excerpt, "%.*s%s", (int)(end - text), text, cut ? "..." : "");
    terminal_write(stdout, place->file);
    printf(":%u  ", place->line);
    terminal_write(stdout, excerpt);
    puts("");
}

// Sorts the rows by their `total`, and prints the first `most`.
static void print_table(const char *title, struct profile_line *rows, size_t count, size_t most,
                        struct profile_cost whole, void (*print_place)(const bs_place *place)) {
    qsort(rows, count, sizeof *rows, compare_costs);
    printf("\n%12s %6s %9s  %s\n", "instructions", "share", "bullets", title);
    struct profile_cost rest = whole;
    for (size_t i = 0; i < count && i < most && rows[i].total.instructions > 0; i++) {
        print_cost(rows[i].total, whole);
        print_place(&rows[i].place);
        rest.instructions -= rows[i].total.instructions;
        rest.shots -= rows[i].total.shots;
    }
    if (rest.instructions == 0) return;
    print_cost(rest, whole);
    puts("the rest");
}

// `lines` are in the order of their places. Returns how many functions there are.
static size_t sum_by_function(const struct profile_line *lines, size_t count,
                              struct profile_line *functions) {
    size_t found = 0;
    for (const struct profile_line *line = lines; line < lines + count; line++) {
        if (found == 0 || compare_functions(&line->place, &functions[found - 1].place) != 0)
            functions[found++] = (struct profile_line){.place = line->place};
        add(&functions[found - 1].total, line->total);
    }
    return found;
}

static void print_worst_tick(const struct profile *profile, struct profile_line *lines,
                             size_t count) {
    uint32_t limit = pack_script_limits().max_tick_instructions;
    printf("\nThe worst tick is %" PRIu64 ": %" PRIu64 " instructions, %.1f%% of the %u that a "
           "match allows.\n",
           profile->worst_tick, profile->worst.instructions,
           100.0 * (double)profile->worst.instructions / limit, limit);
    for (size_t i = 0; i < count; i++) lines[i].total = lines[i].worst;
    print_table("line, in that tick", lines, count, WORST_ROWS_SHOWN, profile->worst, print_line);
}

static bool print_report(const struct profile *profile) {
    size_t count;
    struct profile_line *lines = lines_of(profile, &count);
    printf("%" PRIu64 " instructions; %" PRIu64 " bullets fired, and at most %zu at once\n",
           profile->total.instructions, profile->total.shots, profile->most_bullets);
    if (count == 0) return true;

    struct profile_line *functions = calloc(count, sizeof *functions);
    if (!functions) return false;
    size_t function_count = sum_by_function(lines, count, functions);
    print_table("function", functions, function_count, ROWS_SHOWN, profile->total, print_function);
    free(functions);
    print_table("line", lines, count, ROWS_SHOWN, profile->total, print_line);
    print_worst_tick(profile, lines, count);
    return true;
}

bool profile_finish(struct profile *profile) {
    bool good = !profile->out_of_memory;
    if (good) good = print_report(profile);
    buffer_free(&profile->lines);
    return good;
}
