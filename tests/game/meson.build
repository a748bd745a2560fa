check_programs += {
  'game/shooter': [simulator_dep],
  'game/config': [simulator_dep],
  'game/settings': [simulator_dep],
  'game/state': [simulator_dep],
}
