cli_sources += files(
  'check.c',
  'debug.c',
  'fmt.c',
  'profile.c',
  'repl.c',
  'run.c',
  'script_host.c',
)
