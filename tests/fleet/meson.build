node_tests += {
  'fleet/agones': 'programs',
  'fleet/browser': 'clients',
  'fleet/faults': 'sockets',
  'fleet/long': 'deep',
  'fleet/losses': 'sockets',
  'fleet/moves': 'sockets',
  'fleet/outages': 'sockets',
  'fleet/sharing': 'sockets',
}
