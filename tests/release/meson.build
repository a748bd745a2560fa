node_tests += {'release/release': 'programs'}
