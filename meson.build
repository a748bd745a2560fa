project(
  'volley',
  'c',
  version: '0.1.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
pkgconfig = import('pkgconfig')

# A cross build makes only the parts that do no I/O, to compare hashes or to run in a browser.
portable_only = meson.is_cross_build()

add_project_arguments(
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  # Tables name only the fields that a row needs.
  '-Wno-missing-field-initializers',
  '-Wformat=2',
  '-fvisibility=hidden',
  # A fused multiply-add rounds once where other targets round twice.
  '-ffp-contract=off',
  '-fno-math-errno',
  # The library's own calls to its public functions need no indirection.
  cc.get_supported_arguments('-fno-semantic-interposition'),
  '-DVOLLEY_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)

if get_option('fuzz')
  add_project_arguments('-fsanitize-coverage=inline-8bit-counters,pc-table', language: 'c')
endif

# An installed header is named as users name it, "volley/rules.h"; any other by its path from here.
public_include = include_directories('include')
includes = [public_include, include_directories('.')]

# Each folder uses only those above it.
subdir('sim')

subdir('proto')

subdir('clients/view')

# This comes after every portable library, since a wasm module may link any of them.
if host_machine.cpu_family() == 'wasm32'
  subdir('clients/web/wasm')
endif
if get_option('tests')
  subdir('tests/targets')
endif
if portable_only
  subdir_done()
endif

subdir('sim/bulletml')
subdir('host')
subdir('clients/net')
subdir('server')
subdir('clients/cli')
subdir('clients/desktop')
subdir('clients/editors')
subdir('include')

# Side by side, as when they are installed: `volley demo` starts the server that is beside it.
stock = {'export_dynamic': true, 'link_whole': module_helpers, 'install': true}
executable('volley', 'clients/cli/volley.c', dependencies: cli_dep, kwargs: stock)
executable('volleyd', 'server/volleyd.c', dependencies: [server_dep, shooter_dep], kwargs: stock)

# What is installed for other programs to link. `volley` holds all of `bs` too.
libraries = {
  'bs': {
    'description': 'A deterministic virtual machine for bullet patterns',
    'parts': [vm_lib, lang_lib, hash_lib],
    'uses': [m_dep],
  },
  'volley': {
    'description': 'A rollback match server, its client and its tools',
    'parts': [
      cli_lib,
      bulletml_lib,
      server_lib,
      client_lib,
      host_lib,
      token_lib,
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
    command: [find_program('host/merge-archives'), '@OUTPUT@', '@INPUT@'],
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
    declare_dependency(link_with: shared, include_directories: public_include),
  )
endforeach

subdir('clients/web/cross')
if have_wasm
  subdir('clients/web')
endif

if get_option('tests')
  subdir('tests')
endif
