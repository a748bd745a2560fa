# Each folder adds to these two.
cli_sources = files('command.c', 'import.c', 'percentiles.c', 'relay.c')
cli_parts = [client_dep, shooter_dep, bulletml_dep]
subdir('desync')
subdir('load')
subdir('lsp')
subdir('sandbox')
subdir('scripts')
subdir('templates')

cli_lib = static_library('cli', cli_sources, dependencies: cli_parts)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: cli_parts)
