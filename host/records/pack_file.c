// A pack by its name or folder, in the form that matches share.
#include "host/records/pack_file.h"

#include "host/records/pack_folder.h"

struct pack *pack_read(const volley_rules *rules, const char *name, volley_error *error) {
    const volley_pack *files = pack_open(rules, name, error);
    struct pack *pack = files ? pack_from_files(files, error) : NULL;
    pack_close(files);
    return pack;
}

bool pack_start(const volley_rules *rules, const char *name, uint64_t seed,
                struct timeline *timeline, volley_error *error) {
    struct pack *pack = rules_check(rules, error) ? pack_read(rules, name, error) : NULL;
    *timeline = (struct timeline){0};
    bool opened = pack && timeline_open(timeline, rules, pack, seed, error);
    pack_release(pack);
    return opened;
}
