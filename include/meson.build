install_subdir(
  '.',
  install_dir: get_option('includedir'),
  strip_directory: true,
  exclude_files: 'meson.build',
)
