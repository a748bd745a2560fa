cli_sources += files(
  'check.c',
  'debug.c',
  'fmt.c',
  'run.c',
  'script_host.c',
)
