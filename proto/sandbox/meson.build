# The runtime of sandboxed rules, for the browser and the tests. A native module has its own copy,
# which `volley build` compiles.
sandbox_lib = static_library(
  'sandbox',
  'checkpoint.c',
  'declarations.c',
  'describe.c',
  'front_end.c',
  'imports.c',
  'machine.c',
  'memory.c',
  'rules.c',
  'saved_blocks.c',
  'trap.c',
  dependencies: proto_dep,
)
sandbox_dep = declare_dependency(link_with: sandbox_lib, dependencies: proto_dep)
