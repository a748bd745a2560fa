os_parts = declare_dependency(
  compile_args: '-D_GNU_SOURCE',
  include_directories: [root_include, include_directories('include')],
  dependencies: [rules_dep, dependency('libcjson', include_type: 'system')],
)
os_lib = static_library(
  'os',
  'child.c',
  'clock.c',
  'file.c',
  'interrupt.c',
  'json.c',
  'option_value.c',
  'options.c',
  'options_config.c',
  'options_help.c',
  'options_variables.c',
  'pack.c',
  'suggest.c',
  'terminal.c',
  dependencies: os_parts,
)
os_dep = declare_dependency(link_with: os_lib, dependencies: os_parts)

