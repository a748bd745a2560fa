node_tests += {
  'fleet/agones': 'programs',
  'fleet/browser': 'clients',
  'fleet/long': 'deep',
  'fleet/moves': 'sockets',
  'fleet/outages': 'sockets',
  'fleet/sharing': 'sockets',
}
