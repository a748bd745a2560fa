node_tests += {'stored/stored': 'programs'}
