// mkdir, with the mode that POSIX gives it. Windows has no use for one.
#include_next <sys/stat.h>

#include <direct.h>

#define mkdir(path, mode) _mkdir(path)
