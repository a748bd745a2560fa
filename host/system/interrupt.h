// Lets a program finish its work in order when it is told to stop.
#ifndef HOST_SYSTEM_INTERRUPT_H
#define HOST_SYSTEM_INTERRUPT_H

#include <stdbool.h>

// From now on SIGINT and SIGTERM only wake the process, and make `interrupted` true.
void interrupt_catch(void);
bool interrupted(void);

#endif
