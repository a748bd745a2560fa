// <stdio.h> for sandboxed rules: the C library's, and the standard functions that it leaves out.
#include_next <stdio.h>

#ifndef L_tmpnam
#define L_tmpnam 20
#endif

#ifdef __cplusplus
extern "C" {
#endif

FILE *tmpfile(void);
char *tmpnam(char *name);

#ifdef __cplusplus
}
#endif
