// Volley's two programs as functions, so that any rules get the server and every tool unchanged:
//
//     int main(int argc, char **argv) {
//         return volley_server_main(&my_rules, argc, argv);
//     }
//
// Each takes over the process's standard streams and signals, may reorder `argv`, names itself
// after `argv[0]`, and returns the exit status: 0 for success, 1 for a failure or a finding, and 2
// for a wrong call.
#ifndef VOLLEY_MAIN_H
#define VOLLEY_MAIN_H

#include "volley/rules.h"

#ifdef __cplusplus
extern "C" {
#endif

// `volleyd`: serves matches of these rules, or of the modules that --game names, until it is told
// to stop. It forks a helper to rerun games in, so call it before the program starts a thread.
VOLLEY_API int volley_server_main(const volley_rules *rules, int argc, char **argv);

// `volley`: runs the command that `argv[1]` names, such as `bot`, `replay` or `synctest`.
VOLLEY_API int volley_tool_main(const volley_rules *rules, int argc, char **argv);

#ifdef __cplusplus
}
#endif

#endif
