node_tests += {'examples/c-game': 'programs'}
