check_programs += {
  'records/evidence': [simulator_dep, host_dep],
  'records/formats': [simulator_dep, host_dep],
  'records/json': [simulator_dep, host_dep],
}
node_tests += {'records/layouts': 'programs'}
