host_sources += files('experiments.c', 'file.c', 'modules.c', 'posix.c', 'system.c')

program_sources = [
  files('program.c'),
  import('windows').compile_resources(
    'program.rc',
    depend_files: 'program.manifest',
    include_directories: '.',
  ),
]
