node_tests += {'install/install': 'deep'}
