cli_sources += files(
  'check.c',
  'debug.c',
  'fmt.c',
  'repl.c',
  'run.c',
  'script_host.c',
)
