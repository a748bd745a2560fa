world_parts = [suite_dep, server_dep]
world_lib = static_library('fleet-world', 'test_redis.c', 'world.c', dependencies: world_parts)
check_programs += {'fleet/simulation': [declare_dependency(link_with: world_lib), server_dep]}
node_tests += {
  'fleet/agones': 'programs',
  'fleet/browser': 'clients',
  'fleet/long': 'deep',
  'fleet/moves': 'sockets',
  'fleet/outages': 'sockets',
  'fleet/sharing': 'sockets',
}
