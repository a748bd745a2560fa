// --health-check, for a container that has no shell and no other program.
//
// Docker runs the check with the container's variables, but not with its flags. So the server notes
// where it listens in the file that --health-file names, and the check asks there.
#ifndef SERVER_HTTP_HEALTH_H
#define SERVER_HTTP_HEALTH_H

#include "server/http/web_options.h"

// A file that cannot be written does not stop the server: the check then goes by its own options.
void health_note_address(const struct web_options *web, int port);

bool health_check(const struct web_options *web, volley_error *error);

#endif
