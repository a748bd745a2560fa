node_tests += {'authoring/testbed': 'clients'}
