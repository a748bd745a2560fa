host_sources += files('file.c', 'terminal.c')

# host/windows has the twins of these.
if not for_windows
  host_sources += files('clock.c', 'file_posix.c', 'interrupt.c', 'thread.c')
endif
host_sources += files(has_server ? 'child.c' : 'no_child.c')
