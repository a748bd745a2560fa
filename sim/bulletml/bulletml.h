// Turns a BulletML document into a bs script.
#ifndef SIM_BULLETML_BULLETML_H
#define SIM_BULLETML_BULLETML_H

#include "volley/rules.h"

enum { BULLETML_BYTES_MAX = 256 * 1024 };

// Returns formatted source that loads, for the caller to free; or NULL. `name` is what messages
// call the document. The pattern starts at `main`, or if `entry` is not NULL, at a function of that
// name, which then begins the names of the others.
char *bulletml_import(const char *name, const char *xml, size_t size, const char *entry,
                      volley_error *error);

#endif
