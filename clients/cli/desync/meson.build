cli_sources += files(
  'desync.c',
  'report.c',
  'report_html.c',
  'synctest.c',
)
