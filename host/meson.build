host_sources = []

# What every program holds, and no library.
program_sources = []

subdir('system')
subdir('records')
subdir('net')
subdir('modules')
if for_macos # No program is built there.
  host_sources += files('macos/modules.c')
else
  subdir('options')
endif
if for_windows
  subdir('windows')
endif

# What POSIX keeps apart from the C library.
system_deps = for_windows ? [] : [dependency('threads'), cc.find_library('dl', required: false)]

host_parts = declare_dependency(
  compile_args: ['-D_GNU_SOURCE', '-D_DARWIN_C_SOURCE'],
  dependencies: [token_dep, found['libenet'], system_deps],
)
host_lib = static_library('host', host_sources, dependencies: host_parts)
host_dep = declare_dependency(link_with: host_lib, dependencies: host_parts)
