// Decodes the %XX of an address.
#ifndef SERVER_COMMON_PERCENT_H
#define SERVER_COMMON_PERCENT_H

#include <stdbool.h>

enum plus_meaning { PLUS_IS_PLUS, PLUS_IS_SPACE };

// In place. Returns false for a % that is not %XX, and for %00.
bool percent_decode(char *text, enum plus_meaning plus);

#endif
