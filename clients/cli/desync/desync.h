// What `volley desync` does with a folder of bundles, and with two logs. Each returns the status.
#ifndef CLIENTS_CLI_DESYNC_DESYNC_H
#define CLIENTS_CLI_DESYNC_DESYNC_H

#include "clients/cli/desync/lab.h"

int desync_group_bundles(const command_call *call, struct lab *lab, const char *folder, bool json);
int desync_compare_logs(const command_call *call, struct lab *lab, char *const paths[2], bool json);

#endif
