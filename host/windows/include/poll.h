// poll, for sockets only.
#include <winsock2.h>

#define poll WSAPoll
