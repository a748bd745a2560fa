// Moves the files in which Volley 0.1 kept its records into the database.
#ifndef SERVER_STORE_MIGRATION_H
#define SERVER_STORE_MIGRATION_H

#include "server/store/database.h"

// A file is deleted only once its rows are committed, and reading it again gives the same rows. So
// a server that is killed meanwhile loses nothing. A file that cannot be read is logged, and stays.
bool migrate_folder(struct database *database, volley_error *error);

#endif
