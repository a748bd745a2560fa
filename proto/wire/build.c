// Which build this is, as told to a peer and written in evidence.
#include "proto/wire/build.h"

#include "proto/wire/rules.h"
#include "proto/wire/text.h"

#include <stdio.h>

static const char *cpu_name(void) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f")) return "x86-64 avx512";
    return __builtin_cpu_supports("avx2") ? "x86-64 avx2" : "x86-64 sse2";
#elif defined(__i386__)
    return "i686";
#elif defined(__aarch64__)
    return "aarch64";
#elif defined(__s390x__)
    return "s390x";
#elif defined(__wasm__)
    return "wasm32";
#else
    return "other";
#endif
}

struct build build_current(void) {
    struct build build = {.version = VOLLEY_VERSION};
#ifdef __clang__
    snprintf(build.compiler, sizeof build.compiler, "clang %d.%d.%d", __clang_major__,
             __clang_minor__, __clang_patchlevel__);
#else
    snprintf(build.compiler, sizeof build.compiler, "gcc %d.%d.%d", __GNUC__, __GNUC_MINOR__,
             __GNUC_PATCHLEVEL__);
#endif
    snprintf(build.cpu, sizeof build.cpu, "%s", cpu_name());
    return build;
}

struct build build_of(const volley_rules *rules) {
    struct build build = build_current();
    text_copy_plain(build.game_build, sizeof build.game_build, rules->build);
    text_copy_plain(build.game_compiler, sizeof build.game_compiler, rules->compiler);
    return build;
}

void wire_game_build(struct wire *wire, struct build *build) {
    wire_name(wire, build->game_build, sizeof build->game_build);
    wire_name(wire, build->game_compiler, sizeof build->game_compiler);
    wire_name(wire, build->module, sizeof build->module);
}

void wire_build(struct wire *wire, struct build *build) {
    wire_name(wire, build->version, sizeof build->version);
    wire_name(wire, build->compiler, sizeof build->compiler);
    wire_name(wire, build->cpu, sizeof build->cpu);
}
