node_tests += {
  'web/match': 'clients',
  'web/lobby': 'clients',
  'web/addresses': 'clients',
  'web/shop': 'clients',
  'web/https': 'clients',
  'web/devices': 'clients',
  'web/desktop': 'clients',
  'web/model': 'programs',
  'web/package': 'programs',
  'web/background': 'deep',
  'web/own-game': 'deep',
}

check_programs += {'web/view': [view_dep]}

if have_desktop
  check_programs += {'web/controls': [desktop_dep]}
else
  unavailable += {'web/controls': ['unit', 'SDL2']}
endif
