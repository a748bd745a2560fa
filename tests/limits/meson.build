node_tests += {'limits/limits': 'programs'}
