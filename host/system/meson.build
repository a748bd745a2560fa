host_sources += files(
  'child.c',
  'clock.c',
  'file.c',
  'interrupt.c',
  'terminal.c',
  'thread.c',
)
