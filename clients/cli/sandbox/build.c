// `volley build`: makes sandboxed rules from C, C++ or WebAssembly.
//
//     sources --compile-guest--> wasm --instrument_wasm--> NAME.wasm --compile-module--> NAME.so
//
// The two scripts, and the sources that they compile beside the game's, are inside this program. So
// it works wherever it is installed, and always with the runtime of its own release.
#include "clients/cli/command.h"
#include "clients/cli/sandbox/instrument.h"
#include "clients/cli/sandbox/wasm.h"
#include "host/modules/module.h"
#include "host/system/child.h"
#include "host/system/file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

extern const volley_pack sandbox_sources_pack;
extern const unsigned char xxhash_header[];
extern const size_t xxhash_header_size;

static const char DETAILS[] =
    "The sources define volley_game(), and leave `save`, `restore` and `describe` NULL. Every "
    "other\n"
    "argument goes to clang: -I, -D, -O, -std and so on. A .wasm from another language is taken "
    "in\n"
    "place of sources. One that this command wrote keeps its version, and is only translated.\n"
    "\n"
    "It needs Debian's clang, lld, wasi-libc, libclang-rt-dev-wasm32 and wabt, and for C++,\n"
    "libc++-dev-wasm32. CLANG names another clang.";

struct job {
    const char *output, *native_compiler, *map_path;
    int64_t memory_mb, stack_kb, fuel_millions;
    bool for_windows, is_wasm_only;
    option_list inputs; // The sources, and clang's flags.

    char folder[PATH_MAX]; // For all that is made on the way.
    struct buffer wasm;
    volley_error error;
};

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

// ---- Files ----

// `file_write` would wait for the disk, for each of some hundreds of files.
static bool write_temporary(struct job *job, const char *name, const void *bytes, size_t size) {
    char path[PATH_MAX];
    if (!file_join(path, job->folder, name, &job->error) || !file_make_folder_of(path, &job->error))
        return false;
    FILE *file = file_open(path, "w");
    bool written = file && fwrite(bytes, 1, size, file) == size;
    return (file && fclose(file) == 0 && written) || file_fail(&job->error, path);
}

static void *read_temporary(struct job *job, const char *name, size_t *size) {
    char path[PATH_MAX];
    if (!file_join(path, job->folder, name, &job->error)) return NULL;
    return file_read(path, WASM_BYTES_MAX, size, &job->error);
}

static bool write_output(struct job *job, const char *suffix, const void *bytes, size_t size) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s", job->output, suffix) >= (int)sizeof path)
        return volley_fail(&job->error, "the path of -o is too long");
    return file_make_folder_of(path, &job->error) &&
           file_write(path, bytes, size, FILE_SHARED, &job->error);
}

static bool unpack_sources(struct job *job) {
    for (size_t i = 0; i < sandbox_sources_pack.file_count; i++) {
        const volley_file *file = &sandbox_sources_pack.files[i];
        if (!write_temporary(job, file->name, file->bytes, file->size)) return false;
    }
    return write_temporary(job, "xxhash.h", xxhash_header, xxhash_header_size);
}

// Runs `bash FOLDER/SCRIPT FOLDER FIRST REST...`. The script says for itself why it fails.
static bool run_script(struct job *job, const char *script, const char *first, option_list rest) {
    char path[PATH_MAX];
    if (!file_join(path, job->folder, script, &job->error)) return false;
    const char **words = calloc((size_t)rest.count + 5, sizeof *words);
    if (!words) return volley_fail(&job->error, "out of memory");
    memcpy(words, (const char *[]){"bash", path, job->folder, first}, 4 * sizeof *words);
    for (int i = 0; i < rest.count; i++) words[4 + i] = rest.items[i];
    volley_fail(&job->error, "nothing was written");
    bool succeeded = child_run(words, &job->error);
    free(words);
    return succeeded;
}

// ---- The wasm ----

static bool instrument(struct job *job, const uint8_t *bytes, size_t size, const char *link_map) {
    const struct instrument_options limits = {(uint32_t)job->memory_mb,
                                              (uint32_t)job->fuel_millions, link_map};
    struct wasm_bytes manifest;
    if (!wasm_find_custom(bytes, size, MANIFEST_SECTION, &manifest))
        return instrument_wasm(bytes, size, &limits, &job->wasm, &job->error);
    return buffer_assign(&job->wasm, bytes, size) || volley_fail(&job->error, "out of memory");
}

static bool make_wasm(struct job *job) {
    size_t size, map_size;
    uint8_t *bytes = NULL;
    char *map = NULL, stack_bytes[32];
    snprintf(stack_bytes, sizeof stack_bytes, "%d", (int)job->stack_kb * 1024);
    bool is_ready = false;
    if (ends_with(job->inputs.items[0], ".wasm")) {
        bytes = file_read(job->inputs.items[0], WASM_BYTES_MAX, &size, &job->error);
        if (bytes && job->map_path)
            map = file_read(job->map_path, WASM_BYTES_MAX, &map_size, &job->error);
        is_ready = bytes && (map || !job->map_path);
    } else if (run_script(job, "clients/cli/sandbox/compile-guest", stack_bytes, job->inputs)) {
        bytes = read_temporary(job, "guest.wasm", &size);
        map = bytes ? read_temporary(job, "guest.map", &map_size) : NULL;
        is_ready = map != NULL;
    }
    bool made = is_ready && instrument(job, bytes, size, map);
    free(bytes);
    free(map);
    return made;
}

// ---- The modules ----

// A string compiles far faster than a list of numbers.
static bool write_manifest_source(struct job *job, struct wasm_bytes manifest) {
    struct wire text = wire_appender(&(struct buffer){0});
    wire_u8(&text, &(uint8_t){'"'});
    for (const uint8_t *byte = manifest.bytes; byte < manifest.bytes + manifest.size; byte++)
        wire_bytes(&text, (char[]){'\\', '0' + *byte / 64, '0' + *byte / 8 % 8, '0' + *byte % 8},
                   4);
    wire_u8(&text, &(uint8_t){'"'});
    bool written = wire_done(&text)
                       ? write_temporary(job, "manifest.inc", text.buffer->bytes, text.buffer->size)
                       : volley_fail(&job->error, "out of memory");
    buffer_free(text.buffer);
    return written;
}

static bool prepare_translation(struct job *job, uint32_t *version) {
    struct wasm_bytes bytes = {0};
    if (!instrumented_version(&job->wasm, version, &job->error)) return false;
    wasm_find_custom(job->wasm.bytes, job->wasm.size, MANIFEST_SECTION, &bytes);
    return write_temporary(job, "game.wasm", job->wasm.bytes, job->wasm.size) &&
           write_manifest_source(job, bytes);
}

static bool compile_module(struct job *job, const char *name, const char *compiler) {
    return run_script(job, "clients/cli/sandbox/compile-module", name,
                      (option_list){(char *[]){(char *)compiler}, 1});
}

// Loading runs the game's constructors and its `volley_game`, and checks the rules that it gives.
static bool check_module(struct job *job) {
    char path[PATH_MAX];
    struct module module;
    volley_error why;
    if (!file_join(path, job->folder, "game.so", &job->error)) return false;
    if (module_open(&module, path, &why)) {
        module_close(&module);
        return true;
    }
    const char *after_path = strstr(why.message, ": ");
    return volley_fail(&job->error, "the game does not load%s", after_path ? after_path : "");
}

static bool copy_module(struct job *job, const char *name) {
    size_t size;
    void *bytes = read_temporary(job, name, &size);
    bool copied = bytes && write_output(job, strchr(name, '.'), bytes, size);
    free(bytes);
    return copied;
}

// No file is written until all of them have been made, so a failure leaves the last build whole.
static bool build(struct job *job) {
    uint32_t version;
    bool has_so = !job->is_wasm_only;
    if (!unpack_sources(job) || !make_wasm(job) || !prepare_translation(job, &version))
        return false;
    if (has_so && !compile_module(job, "game.so", job->native_compiler ? job->native_compiler : ""))
        return false;
    if (has_so && !job->native_compiler && !check_module(job)) return false;
    if (job->for_windows && !compile_module(job, "game.dll", "x86_64-w64-mingw32-gcc"))
        return false;

    if (!write_output(job, ".wasm", job->wasm.bytes, job->wasm.size)) return false;
    if (has_so && !copy_module(job, "game.so")) return false;
    if (job->for_windows && !copy_module(job, "game.dll")) return false;
    printf("Wrote %s.wasm%s%s: version %u\n", job->output, has_so ? " and .so" : "",
           job->for_windows ? " and .dll" : "", (unsigned)version);
    return true;
}

// ---- Options ----

static bool is_own_option(const char *word) {
    bool is_clangs = strncmp(word, "--std=", 6) == 0 || strncmp(word, "--sysroot=", 10) == 0;
    return (strncmp(word, "--", 2) == 0 && !is_clangs) || strcmp(word, "-h") == 0;
}

static bool takes_next_word(const option *table, const char *word) {
    for (const option *row = table; row->help; row++)
        if (row->name && !row->flag && strcmp(word + 2, row->name) == 0) return true;
    return false;
}

// Puts this command's own options first, and everything else after "--", for clang.
static int sort_words(const command_call *call, const option *table, char **own, char **others) {
    int own_count = 1, other_count = 0;
    for (int i = 1; i < call->argc; i++) {
        char *word = strcmp(call->argv[i], "-o") == 0 ? "--output" : call->argv[i];
        if (strcmp(word, "--") == 0) continue;
        if (!is_own_option(word)) {
            others[other_count++] = word;
            continue;
        }
        own[own_count++] = word;
        if (takes_next_word(table, word) && i + 1 < call->argc) own[own_count++] = call->argv[++i];
    }
    own[own_count++] = "--";
    memcpy(own + own_count, others, (size_t)other_count * sizeof *others);
    return own_count + other_count;
}

static int run(const command_call *call, struct job *job) {
    for (int i = 0; job->inputs.count > 1 && i < job->inputs.count; i++)
        if (ends_with(job->inputs.items[i], ".wasm"))
            return options_usage_error(call->program,
                                       "%s must be the only source, with no flags for clang",
                                       job->inputs.items[i]);
    if (!file_make_temporary_folder(job->folder, "volley-build", &job->error))
        return command_fail(call, "%s", job->error.message);
    bool built = build(job);
    file_remove_tree(job->folder, NULL);
    buffer_free(&job->wasm);
    return built ? EXIT_OK : command_fail(call, "%s", job->error.message);
}

int command_build(const command_call *call) {
    struct job job = {.memory_mb = 64, .stack_kb = 256, .fuel_millions = 200};
    const option table[] = {
        {NULL, "SOURCE...", "C and C++ files and clang's flags, or one .wasm", .list = &job.inputs,
         .required = true},
        {"output", "DIR/NAME", "Or -o: write NAME.so and NAME.wasm", .text = &job.output,
         .required = true},
        {"windows", NULL, "Write NAME.dll too, with mingw-w64", .flag = &job.for_windows},
        {"wasm-only", NULL, "Write no NAME.so", .flag = &job.is_wasm_only},
        {"cc", "PROGRAM", "The C compiler for NAME.so, such as one for another processor",
         .text = &job.native_compiler},
        {"memory-mb", "N", "The most memory that a game may have", .integer = &job.memory_mb,
         .min = 1, .max = SANDBOX_MEMORY_MB_MAX},
        {"stack-kb", "N", "The size of the stack of C and C++", .integer = &job.stack_kb, .min = 16,
         .max = 65536},
        {"fuel", "N", "Millions of instructions, after which a call is taken to be endless",
         .integer = &job.fuel_millions, .min = 1, .max = MANIFEST_FUEL_MILLIONS_MAX},
        {"map", "FILE", "With a .wasm: its linker's map, for the names of variables",
         .text = &job.map_path},
        {0},
    };
    size_t room = (size_t)call->argc + 2;
    command_call sorted = *call;
    sorted.argv = calloc(2 * room, sizeof *sorted.argv);
    if (!sorted.argv) return command_fail(call, "out of memory");
    sorted.argv[0] = call->argv[0];
    sorted.argc = sort_words(call, table, sorted.argv, sorted.argv + room);
    int status = command_parse(&sorted, table, DETAILS);
    if (status == OPTIONS_PARSED) status = run(call, &job);
    free(sorted.argv);
    return status;
}
