// Chooses the data folder, and sees to it that a temporary one is deleted however the server ends.
//
// Without --data, a server's folder is named after its port, in the user's state folder. One whose
// port is 0 has nothing by which the next start could find it, so its folder is temporary, as with
// --no-data.
#ifndef SERVER_DATA_LOCATION_H
#define SERVER_DATA_LOCATION_H

#include "server/settings.h"

#include <limits.h>

// `temporary` is "" or the folder from before a restart by the watchdog, and is given a new one if
// that is needed. Call this while the process has one thread.
bool data_location_choose(const struct settings *settings, char temporary[PATH_MAX],
                          char path[PATH_MAX], volley_error *error);

#endif
