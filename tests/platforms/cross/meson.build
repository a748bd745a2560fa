# The runner of the pinned hashes, with the binary streams that a program on Windows asks for.
executable(
  'runner',
  '../../targets/runner.c',
  program_sources,
  dependencies: [proto_dep, shooter_dep],
  build_by_default: false,
)
