check_programs += {
  'vm/scripts': [bs_dep],
  'vm/api': [bs_dep],
  'vm/inspect': [bs_dep],
  'vm/columns': [bs_dep],
  'vm/determinism': [bs_dep, dependency('threads')],
  'vm/layout': [bs_dep],
  'vm/limits': [bs_dep],
}
node_tests += {'vm/package': 'programs', 'vm/profile': 'sockets'}

executable('trace', 'trace.c', dependencies: bs_dep)
node_tests += {'vm/batch': 'sockets', 'vm/pinned': 'programs'}
