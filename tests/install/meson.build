node_tests += {'install/libraries': 'programs', 'install/install': 'deep'}
