host_sources += files(
  'bundle.c',
  'hash_log.c',
  'json_file.c',
  'pack_file.c',
  'replay_file.c',
  'secret_file.c',
)
