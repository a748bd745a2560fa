executable('soak', 'soak_main.c', dependencies: simulator_dep)

foreach name : ['admission', 'event_queue', 'events', 'limits', 'netcode', 'pauses', 'setup', 'transfers']
  check_programs += {'net' / name: [simulator_dep]}
endforeach
node_tests += {'net/match': 'sockets', 'net/mutants': 'deep'}
