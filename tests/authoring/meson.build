shared_module('weather', 'weather.c', name_prefix: '', dependencies: bs_dep)

check_programs += {'authoring/reader': [bs_dep]}
node_tests += {
  'authoring/completion': 'programs',
  'authoring/grammar': 'programs',
  'authoring/lsp': 'sockets',
  'authoring/neovim': 'sockets',
  'authoring/testbed': 'clients',
}
