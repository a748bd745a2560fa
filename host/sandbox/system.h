// What a sandboxed module needs of the operating system: address space, and fault handling.
#ifndef HOST_SANDBOX_SYSTEM_H
#define HOST_SANDBOX_SYSTEM_H

#include "proto/sandbox/engine.h"

// Calls `function` the first time, on one thread, while any other waits.
void system_once(void (*function)(void));

// From now on, a fault for which `engine_owns` is true calls `engine_trap`. Any other goes where it
// would have gone.
bool system_catch_faults(void);
bool engine_owns(const void *address);
_Noreturn void engine_trap(void);

// Reserves `reserved` bytes, of which the first `usable` are zeros. Returns NULL on failure.
uint8_t *system_reserve(size_t reserved, size_t usable);
void system_release(uint8_t *start, size_t reserved);

// As `sandbox_engine` has them. The last gives usable memory the image's bytes.
bool system_image_open(struct sandbox_image *image);
void system_image_close(struct sandbox_image *image);
bool system_image_place(const struct sandbox_image *image, uint8_t *at);

#endif
