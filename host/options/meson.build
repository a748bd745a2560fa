host_sources += files(
  'option_value.c',
  'options.c',
  'options_config.c',
  'options_help.c',
  'options_variables.c',
  'suggest.c',
)
