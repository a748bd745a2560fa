node_tests += {'web/clients': 'clients'}
