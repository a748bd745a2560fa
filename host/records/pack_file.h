// A pack by its name or folder, in the form that matches share.
#ifndef HOST_RECORDS_PACK_FILE_H
#define HOST_RECORDS_PACK_FILE_H

#include "proto/timeline/timeline.h"

// `name` is as for `pack_open`. The pack is not loaded yet.
struct pack *pack_read(const volley_rules *rules, const char *name, volley_error *error);

// A new game of that pack.
bool pack_start(const volley_rules *rules, const char *name, uint64_t seed,
                struct timeline *timeline, volley_error *error);

#endif
