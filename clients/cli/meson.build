cli_sources = files(
  'bot.c',
  'command.c',
  'demo.c',
  'import.c',
  'load.c',
  'new.c',
  'relay.c',
  'replay.c',
  'token.c',
)
subdir('desync')
subdir('scripts')

cli_parts = [client_dep, shooter_dep, bulletml_dep]
cli_lib = static_library('cli', cli_sources, pack_sources['starter'], dependencies: cli_parts)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: cli_parts)
