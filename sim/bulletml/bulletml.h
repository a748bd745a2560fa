// Turns a BulletML document into a bs script.
#ifndef SIM_BULLETML_BULLETML_H
#define SIM_BULLETML_BULLETML_H

#include "volley/rules.h"

enum { BULLETML_BYTES_MAX = 256 * 1024 };

// Where an import's messages go. Each begins with the document's name and a line.
struct bulletml_report {
    const char *name;
    volley_error *error;
    void (*warn)(const char *message); // Told of all that is ignored. Optional.
};

// Returns formatted source that loads, for the caller to free; or NULL. The pattern starts at
// `main`, or if `entry` is not NULL, at a function of that name, which then begins the names of
// the others.
char *bulletml_translate(const char *xml, size_t size, const char *entry,
                         const struct bulletml_report *report);

// The same, with no warnings.
static inline char *bulletml_import(const char *name, const char *xml, size_t size,
                                    const char *entry, volley_error *error) {
    return bulletml_translate(xml, size, entry, &(struct bulletml_report){name, error});
}

#endif
