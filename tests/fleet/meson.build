# These are objects of each program, and no library, so that the linker prefers them to the server's.
simulated_dep = declare_dependency(
  sources: files('simulated_redis.c', 'simulated_server.c', 'simulated_system.c'),
  dependencies: server_dep,
)
check_programs += {
  'fleet/autoscaling': [server_dep, declare_dependency(sources: files('simulated_agones.c'))],
  'fleet/simulation': [simulated_dep, declare_dependency(sources: files('world.c'))],
  'fleet/stores': [simulated_dep],
}
node_tests += {
  'fleet/agones': 'programs',
  'fleet/browser': 'clients',
  'fleet/faults': 'sockets',
  'fleet/files': 'sockets',
  'fleet/long': 'long',
  'fleet/losses': 'sockets',
  'fleet/managed': 'sockets',
  'fleet/moves': 'sockets',
  'fleet/outages': 'sockets',
  'fleet/sharing': 'sockets',
}
