node_tests += {
  'sandbox/build': 'programs',
  'sandbox/runtime': 'programs',
  'sandbox/traps': 'programs',
  'sandbox/web': 'programs',
  'sandbox/languages': 'deep',
  'sandbox/matches': 'deep',
  'sandbox/targets': 'deep',
  'sandbox/zoo': 'long',
}

executable('sandbox-states', 'states.c', dependencies: [suite_dep, sandbox_dep])
