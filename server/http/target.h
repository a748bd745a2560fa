// Turns the address that a request names into its path and its query.
#ifndef SERVER_HTTP_TARGET_H
#define SERVER_HTTP_TARGET_H

#include "server/http/response.h"

#define MATCH_NAME_PREFIX "/admin/matches/"

enum target_status { TARGET_GOOD, TARGET_MALFORMED, TARGET_TOO_LONG };

// The path loses empty segments, `.` and `..`, as far as a match's name, which may hold them.
// `target` is overwritten.
enum target_status target_read(char *target, struct request *request);

#endif
