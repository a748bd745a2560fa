cli_parts = [client_dep, shooter_dep, bulletml_dep]
cli_lib = static_library(
  'cli',
  'bot.c',
  'command.c',
  'debug.c',
  'demo.c',
  'desync.c',
  'import.c',
  'load.c',
  'relay.c',
  'replay.c',
  'report.c',
  'report_html.c',
  'run.c',
  'scripts.c',
  'stage.c',
  'synctest.c',
  'token.c',
  pack_sources['starter'],
  dependencies: cli_parts,
)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: cli_parts)
