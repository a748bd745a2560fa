node_tests += {'cli/tools': 'sockets'}
