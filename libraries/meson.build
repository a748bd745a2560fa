# What is installed for other programs to link. `volley` holds all of `bs` too.
libraries = {
  'bs': {
    'description': 'A deterministic virtual machine for bullet patterns',
    'parts': [vm_lib, lang_lib, hash_lib],
    'uses': [m_dep],
    'includes': [sim_include],
  },
  'volley': {
    'description': 'A rollback match server, its client and its tools',
    'parts': [
      cli_lib,
      bulletml_lib,
      server_lib,
      client_lib,
      net_lib,
      records_lib,
      os_lib,
      proto_lib,
      shooter_lib,
      dodge_lib,
      state_vm_lib,
      rules_lib,
      vm_lib,
      lang_lib,
      hash_lib,
    ],
    'uses': [
      m_dep,
      zlib_dep,
      dependency('expat'),
      dependency('libcjson'),
      dependency('libenet'),
      dependency('libsodium'),
      dependency('libuv'),
      dependency('libwebsockets'),
      dependency('threads'),
    ],
    'includes': [
      sim_include,
      include_directories('../proto/include', '../os/include', '../clients/net/include'),
    ],
  },
}

library_files = []
foreach name, library : libraries
  shared = shared_library(
    name,
    link_whole: library['parts'],
    dependencies: library['uses'],
    version: meson.project_version(),
    install: true,
  )
  library_files += shared
  library_files += custom_target(
    input: library['parts'],
    output: 'lib@0@.a'.format(name),
    command: [find_program('seal-archive'), '@OUTPUT@', '@INPUT@'],
    install: true,
    install_dir: get_option('libdir'),
    install_mode: 'rw-r--r--',
  )
  pkgconfig.generate(
    name: name,
    description: library['description'],
    libraries: ['-L${libdir}', '-l' + name],
    libraries_private: library['uses'],
  )
  meson.override_dependency(
    name,
    declare_dependency(link_with: shared, include_directories: library['includes']),
  )
endforeach

install_headers('../sim/include/bs.h', '../sim/include/bs_api.h', '../sim/include/bs_inspect.h')
install_headers(
  '../clients/net/include/volley/client.h',
  '../os/include/volley/main.h',
  '../proto/include/volley/session.h',
  '../sim/include/volley/rules.h',
  '../sim/include/volley/shooter.h',
  '../sim/include/volley/state.h',
  subdir: 'volley',
)
