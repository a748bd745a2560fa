node_tests += {
  'sandbox/traps': 'programs',
  'sandbox/web': 'programs',
  'sandbox/languages': 'deep',
}
