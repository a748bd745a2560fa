node_tests += {'cli/load': 'sockets', 'cli/tools': 'sockets'}
check_programs += {'cli/percentiles': [cli_dep]}
