node_tests += {'examples/tutorial': 'programs'}
