// bs: a deterministic virtual machine for bullet patterns. Include this header; link with `bs`.
//
// A host makes a VM, loads scripts and spawns an actor to run one. Then, sixty times a second, it
// sets the targets, calls bs_tick, and reads the bullets, lasers and events. The same seed, limits,
// sources and calls give the same bytes on every machine.
//
// These rules hold for every function:
//
// - One that can fail returns BS_OK, BS_ERROR (bs_errors says why) or BS_INVALID (a NULL pointer,
//   a name that is not UTF-8, a number that is not finite). Given a NULL VM, any other function
//   does nothing, and returns zero, false, NULL or an empty view.
// - A string goes in as a pointer and a length in bytes, or BS_NUL_TERMINATED, and is copied. A
//   string that comes out is NUL-terminated UTF-8, and belongs to the VM.
// - A view points into the VM, and is valid until the next call that changes the VM.
// - One thread uses a VM at a time. Different VMs, clones too, share nothing that changes.
// - The caller's locale, rounding mode and flush-to-zero setting change no result, and are kept.
// - y points up. Angles are degrees, counter-clockwise from +x. Speeds are units per tick.
//
// Enums and flags may grow: ignore an event type, a reason or a flag bit that you do not know.
#ifndef BS_H
#define BS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "bs_api.h"

#ifdef __cplusplus
}
#endif

#endif
