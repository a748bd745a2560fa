// <stdio.h> for sandboxed rules: the C library's, and the standard functions that it leaves out.
// Its own declarations of these two warn that they are not defined, so they are given other names.
#define tmpfile wasi_tmpfile
#define tmpnam wasi_tmpnam
#include_next <stdio.h>
#undef tmpfile
#undef tmpnam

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
