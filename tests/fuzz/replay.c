// A save, a hash log, or a replay whose checksums have been made right, which is then played.
#include "host/records/hash_log.h"
#include "proto/timeline/hash_chain.h"
#include "proto/timeline/save.h"
#include "volley/shooter.h"

#include <stdlib.h>
#include <string.h>

static void mend_checksums(uint8_t *bytes, size_t size) {
    struct wire wire = wire_reader(bytes, size);
    for (wire_signature(&wire, &(uint32_t){0}); wire_has_more(&wire);) {
        uint8_t type;
        const uint8_t *payload;
        size_t length;
        wire_u8(&wire, &type);
        wire_span(&wire, &payload, &length, UINT32_MAX);
        struct wire mender = wire_writer(bytes + wire.at, size - wire.at);
        wire_u32(&mender,
                 &(uint32_t){(uint32_t)hash_chain_extend(type, hash_bytes(payload, length))});
        wire_u32(&wire, &(uint32_t){0});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct hash_log logs[2];
    struct section_hashes sections;
    uint8_t *copy = memcpy(calloc(1, size + 1), bytes, size);
    save_read(&(struct save){0}, bytes, size, NULL);
    mend_checksums(copy, size);
    if (hash_log_parse(&logs[0], copy, size, NULL) && logs[0].count > 0) {
        logs[1] = logs[0];
        hash_log_compare(logs);
        const struct log_entry *entries = (const void *)logs[0].entries.bytes;
        hash_log_sections(&logs[0], &entries[logs[0].count < 90 ? logs[0].count - 1 : 89],
                          volley_shooter_rules(), &sections);
    }
    hash_log_close(&logs[0]);
    return 0;
}
