node_tests += {
  'platforms/windows': 'long',
  'platforms/linux': 'deep',
  'platforms/macos': 'deep',
  'platforms/engines': 'deep',
}
