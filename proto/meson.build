# A cross build has no zlib: its host inflates for it.
zlib_dep = portable_only ? declare_dependency() : dependency('zlib')

proto_parts = declare_dependency(
  include_directories: [root_include, include_directories('include')],
  dependencies: [rules_dep, hash_dep, zlib_dep, m_dep],
)
proto_lib = static_library(
  'proto',
  'bot.c',
  'buffer.c',
  'build.c',
  'datagram.c',
  'evidence.c',
  'frame.c',
  'hash.c',
  'hello.c',
  'message.c',
  'pack.c',
  'squeeze.c',
  'text.c',
  'timeline.c',
  'transfer.c',
  'wire.c',
  'desync/anatomy.c',
  'desync/finding.c',
  'match/inputs.c',
  'match/listen.c',
  'match/match.c',
  'match/seats.c',
  'match/speak.c',
  'replay/record.c',
  'replay/replay.c',
  'session/clock.c',
  'session/effects.c',
  'session/line.c',
  'session/predict.c',
  'session/session.c',
  'session/witness.c',
  c_args: portable_only ? [] : ['-DVOLLEY_ZLIB'],
  dependencies: proto_parts,
)
proto_dep = declare_dependency(link_with: proto_lib, dependencies: proto_parts)
