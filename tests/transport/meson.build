executable('stranger', 'stranger.c', dependencies: host_dep)

check_programs += {
  'transport/endpoint': [],
  'transport/dialling': [client_dep, shooter_dep],
  'transport/offline': [client_dep, shooter_dep],
}
node_tests += {'transport/addresses': 'sockets', 'transport/transport': 'sockets'}
