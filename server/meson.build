server_parts = [
  host_dep,
  dependency('libuv'),
  dependency('libwebsockets', include_type: 'system'),
  dependency('threads'),
]
server_lib = static_library(
  'server',
  'log.c',
  'main.c',
  'settings.c',
  'fleet/agones.c',
  'http/admin.c',
  'http/api.c',
  'http/fetch.c',
  'http/metrics.c',
  'http/web.c',
  'matches/recovery.c',
  'matches/rooms.c',
  'matches/used_tokens.c',
  'matches/watch.c',
  'storage/appends.c',
  'storage/disk.c',
  'storage/journal.c',
  'storage/store.c',
  'transport/connection.c',
  'transport/enet_listener.c',
  'transport/websocket.c',
  dependencies: server_parts,
)
server_dep = declare_dependency(link_with: server_lib, dependencies: server_parts)

executable('volleyd', 'volleyd.c', dependencies: [server_dep, shooter_dep], install: true)
