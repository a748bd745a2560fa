// Lua's LUA_USER_H: limits under which runaway recursion is a script's error, and not a trap.
#ifndef SIM_LUA_LUA_LIMITS_H
#define SIM_LUA_LUA_LIMITS_H

// Lua's own million slots would take all the memory that a match may change.
#undef LUAI_MAXSTACK
#define LUAI_MAXSTACK 100000

#endif
