client_lib = static_library(
  'client',
  'client.c',
  'dialer.c',
  'file_finder.c',
  'handshake.c',
  'hash_logger.c',
  'join_options.c',
  'module_api.c',
  'replay_open.c',
  dependencies: host_dep,
)
client_dep = declare_dependency(link_with: client_lib, dependencies: host_dep)
