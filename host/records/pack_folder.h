// The former names of `pack_read_whole_folder` and `pack_release`, while `volley fmt` uses them.
#ifndef HOST_RECORDS_PACK_FOLDER_H
#define HOST_RECORDS_PACK_FOLDER_H

#include "host/records/pack_file.h"

static inline const volley_pack *pack_open_folder(const char *folder, volley_error *error) {
    return (const volley_pack *)pack_read_whole_folder(folder, error);
}

static inline void pack_close(const volley_pack *pack) {
    pack_release((struct pack *)pack);
}

#endif
