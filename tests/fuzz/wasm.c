// A game's wasm, and its linker's map, through the instrumenter. The same bytes serve as both.
#include "clients/cli/sandbox/wasm.h"
#include "clients/cli/sandbox/instrument.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *map = calloc(size + 1, 1);
    const struct instrument_options options = {4, 1, memcpy(map, bytes, size)};
    struct buffer out = {0};
    if (instrument_wasm(bytes, size, &options, &out, &(volley_error){""})) {
        // What the instrumenter writes, the runtime must be able to read.
        struct wasm_bytes section;
        struct manifest manifest = {0};
        if (!wasm_find_custom(out.bytes, out.size, MANIFEST_SECTION, &section)) abort();
        struct wire wire = wire_reader(section.bytes, section.size);
        wire_manifest(&wire, &manifest);
        if (!wire_done(&wire)) abort();
        manifest_free(&manifest);
    }
    buffer_free(&out);
    free(map);
    return 0;
}
