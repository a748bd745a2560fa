# The CMake package finds the other files from its own place, so the installed tree can be moved.
cmake_dir = get_option('libdir') / 'cmake/volley'
to_prefix = []
foreach part : cmake_dir.split('/')
  to_prefix += '..'
endforeach

foreach name : ['volley-config.cmake', 'volley-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'bindir': get_option('bindir'),
      'includedir': get_option('includedir'),
      'libdir': get_option('libdir'),
      'to_prefix': '/'.join(to_prefix),
      'version': meson.project_version(),
    },
    install_dir: cmake_dir,
  )
endforeach
