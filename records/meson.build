records_parts = [os_dep, proto_dep, dependency('libsodium')]
records_lib = static_library(
  'records',
  'bundle.c',
  'hash_log.c',
  'json.c',
  'pack_file.c',
  'replay_file.c',
  dependencies: records_parts,
)
records_dep = declare_dependency(link_with: records_lib, dependencies: records_parts)
