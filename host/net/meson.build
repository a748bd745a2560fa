host_sources += files(
  'udp.c',
)
