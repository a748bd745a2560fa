# `volley build`: the instrumenter, and the sources that are compiled beside a game's.
cli_sources += files(
  'build.c',
  'control.c',
  'fuel.c',
  'function.c',
  'generated.c',
  'instrument.c',
  'interface.c',
  'link_map.c',
  'opcodes.c',
  'operands.c',
  'values.c',
  'wasm.c',
)
cli_sources += custom_target(
  output: 'sources.c',
  depfile: 'sources.d',
  command: [find_program('embed-sources'), '@OUTPUT@', '@DEPFILE@'],
)
cli_sources += custom_target(
  input: xxhash_header,
  output: 'xxhash.c',
  command: [embed, 'file', 'xxhash_header', '@INPUT@'],
  capture: true,
)
