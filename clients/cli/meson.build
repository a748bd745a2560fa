cli_sources = files('command.c')
cli_parts = [os_dep]

# Playing

# Running servers

# Investigating matches

# Making packs

# Writing scripts

# All of them
cli_lib = static_library('cli', cli_sources, dependencies: cli_parts)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: cli_parts)
