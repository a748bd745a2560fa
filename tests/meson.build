# A Check program is one or more files that define `test_suite`, linked with this.
suite_dep = declare_dependency(
  sources: files('support/main.c'),
  include_directories: include_directories('support'),
  dependencies: dependency('check'),
)

subdir('fuzz')
