bulletml_parts = [bs_dep, rules_dep, dependency('expat')]
bulletml_lib = static_library(
  'bulletml',
  'document.c',
  'formula.c',
  'grammar.c',
  'import.c',
  'malformed.c',
  'report.c',
  'script.c',
  'translate.c',
  'xml.c',
  custom_target(
    input: 'helpers.bs',
    output: 'helpers.c',
    command: [embed, 'file', 'helpers_bs', '@INPUT@'],
    capture: true,
  ),
  include_directories: includes,
  dependencies: bulletml_parts,
)
bulletml_dep = declare_dependency(
  link_with: bulletml_lib,
  include_directories: includes,
  dependencies: bulletml_parts,
)
