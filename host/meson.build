host_sources = []
subdir('system')
subdir('options')
subdir('records')
subdir('modules')
subdir('net')

host_parts = declare_dependency(
  compile_args: '-D_GNU_SOURCE',
  dependencies: [token_dep, dependency('dl'), dependency('libenet'), dependency('threads')],
)
host_lib = static_library('host', host_sources, dependencies: host_parts)
host_dep = declare_dependency(link_with: host_lib, dependencies: host_parts)
