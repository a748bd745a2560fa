node_tests += {
  'platforms/windows': 'deep',
  'platforms/linux': 'deep',
  'platforms/macos': 'deep',
  'platforms/engines': 'deep',
}
