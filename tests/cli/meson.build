node_tests += {'cli/tools': 'sockets'}
check_programs += {'cli/percentiles': [cli_dep]}
