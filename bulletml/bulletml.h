// Turns a BulletML document into a bs script.
#ifndef BULLETML_H
#define BULLETML_H

#include "volley/rules.h"

enum { BULLETML_BYTES_MAX = 256 * 1024 };

// Returns formatted source that loads and has a `main`, for the caller to free; or NULL. `name` is
// what messages call the document.
char *bulletml_import(const char *name, const char *xml, size_t size, volley_error *error);

#endif
