// <setjmp.h> for sandboxed rules. The C library for WebAssembly has none that works everywhere.
#ifndef VOLLEY_GUEST_SETJMP_H
#define VOLLEY_GUEST_SETJMP_H

#ifdef __cplusplus
extern "C" {
#endif

typedef unsigned long jmp_buf[4];
typedef jmp_buf sigjmp_buf;

// The compiler replaces each call of these two.
__attribute__((returns_twice)) int setjmp(jmp_buf buffer);
__attribute__((noreturn)) void longjmp(jmp_buf buffer, int value);

#define _setjmp setjmp
#define _longjmp longjmp
#define sigsetjmp(buffer, saves_signals) setjmp(buffer)
#define siglongjmp longjmp

#ifdef __cplusplus
}
#endif

#endif
