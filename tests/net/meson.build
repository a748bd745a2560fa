executable('soak', 'soak_main.c', dependencies: simulator_dep)

check_programs += {
  'net/netcode': [simulator_dep],
  'net/limits': [simulator_dep],
}
node_tests += {'net/match': 'sockets'}
