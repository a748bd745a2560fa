// Reads the files that hold a key, an admin secret or a ticket.
#ifndef HOST_RECORDS_SECRET_FILE_H
#define HOST_RECORDS_SECRET_FILE_H

#include "proto/wire/token.h"

// The file holds 64 hex digits.
bool key_read(const char *path, uint8_t key[KEY_BYTES], volley_error *error);

// Reads a file that holds one word, however its editor saved it.
bool secret_read(const char *path, char *secret, size_t capacity, volley_error *error);

#endif
