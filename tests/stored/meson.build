node_tests += {'stored/stored': 'sockets'}
