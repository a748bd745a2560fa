check_programs += {'server/limits': [server_dep]}
node_tests += {'server/server': 'sockets'}
