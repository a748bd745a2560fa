volley_exe = executable('volley', 'volley.c', dependencies: [cli_dep, shooter_dep], install: true)
volleyd_exe = executable(
  'volleyd',
  'volleyd.c',
  dependencies: [server_dep, shooter_dep],
  install: true,
)
