project(
  'volley',
  'c',
  version: '0.2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
pkgconfig = import('pkgconfig')

# Linux gets everything, Windows all but the server, and macOS the libraries of a client. Any other
# cross build makes only the parts that do no I/O, to compare hashes or to run in a browser.
for_windows = host_machine.system() == 'windows'
for_macos = host_machine.system() == 'darwin'
clients_only = for_windows or for_macos
portable_only = meson.is_cross_build() and not clients_only
has_server = not portable_only and not clients_only

# The lowest version of each library. XXH3 gives its final hashes from 0.8.0.
dependency('libxxhash', version: '>= 0.8.0', native: true)
lowest = {}
if not portable_only
  lowest += {'libcjson': '1.7.15', 'libenet': '1.3.13', 'libsodium': '1.0.18', 'zlib': '1.2.11'}
endif
if has_server or for_windows
  lowest += {'expat': '2.4.7'}
endif
if has_server
  lowest += {'hiredis': '0.14.0', 'libcurl': '7.81', 'libuv': '1.43', 'openssl': '3.0.0', 'sqlite3': '3.37.0'}
endif
found = {}
foreach name, version : lowest
  found += {name: dependency(name, version: '>= ' + version)}
endforeach

# A fused multiply-add rounds once where other targets round twice. A game's rules need this too.
determinism_flags = ['-ffp-contract=off']

add_project_arguments(
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  # Tables name only the fields that a row needs.
  '-Wno-missing-field-initializers',
  '-Wformat=2',
  '-fvisibility=hidden',
  determinism_flags,
  '-fno-math-errno',
  # The library's own calls to its public functions need no indirection.
  cc.get_supported_arguments('-fno-semantic-interposition'),
  '-DVOLLEY_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)

if for_windows
  windows_include = meson.current_source_dir() / 'host/windows/include'
  add_project_arguments(
    ['-isystem', windows_include, '-include', windows_include / 'posix.h'],
    '-DVOLLEY_BUILD_DLL',
    '-D_WIN32_WINNT=0x0A00',
    '-DWIN32_LEAN_AND_MEAN',
    '-DNOGDI',
    '-D_POSIX_C_SOURCE=200809L',
    # mingw-w64's own printf knows %zu, but gcc still checks formats against Microsoft's.
    '-D__USE_MINGW_ANSI_STDIO=1',
    '-Wno-format',
    '-Wno-format-nonliteral',
    '-Wno-format-security',
    '-Wno-format-y2k',
    # gcc cannot align the stack beyond 16 bytes there, yet spills AVX registers as if it had.
    '-Wa,-muse-unaligned-vector-move',
    language: 'c',
  )
  add_project_link_arguments('-static-libgcc', '-Wl,--stack,8388608', language: 'c')
endif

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

subdir('host')
subdir('clients/net')
subdir('clients/bindings')
subdir('include')

if not for_macos
  subdir('sim/bulletml')
  subdir('clients/cli')
  subdir('clients/desktop')
  subdir('clients/editors')
  stock = {'export_dynamic': not for_windows, 'link_whole': module_helpers, 'install': true}
  volley = executable('volley', 'clients/cli/volley.c', program_sources, dependencies: cli_dep, kwargs: stock)
endif

# Beside `volley`, as when they are installed: `volley demo` starts the server that it finds there.
if has_server
  subdir('server')
  executable('volleyd', 'server/volleyd.c', dependencies: [server_dep, shooter_dep], kwargs: stock)
endif

# What is installed for other programs to link. Each holds all of the one before it, so that what
# the parts share stays hidden, and a program needs only one of them.
layers = {
  'bs': {
    'description': 'A deterministic virtual machine for bullet patterns',
    'parts': [vm_lib, lang_lib, hash_lib],
    'uses': [],
    'system': [m_dep],
  },
  'volley-core': {
    'description': 'The rules of a game, and a rollback session on a transport of your own',
    'parts': [proto_lib, shooter_lib, dodge_lib, state_vm_lib, rules_lib],
    'uses': ['zlib'],
  },
  'volley-client': {
    'description': 'A rollback session over ENet',
    'parts': [client_lib, host_lib, token_lib],
    'uses': ['libcjson', 'libenet', 'libsodium'],
    'system': system_deps,
  },
}
if has_server
  layers += {
    'volley': {
      'description': 'A rollback match server, its client and its tools',
      'parts': [cli_lib, bulletml_lib, server_lib],
      'uses': ['expat', 'hiredis', 'libcurl', 'libuv', 'openssl', 'sqlite3'],
      'system': http_system_deps,
    },
  }
endif

# Layouts may change with each minor version, so the soname has that too.
version_parts = meson.project_version().split('.')
soversion = '@0@.@1@'.format(version_parts[0], version_parts[1])

parts = []
uses = []
requires = []
system = []
foreach name, layer : layers
  parts += layer['parts']
  foreach used : layer['uses']
    uses += found[used]
    requires += '@0@ >= @1@'.format(used, lowest[used])
  endforeach
  system += layer.get('system', [])
  flags = name == 'bs' ? [] : determinism_flags
  shared = shared_library(
    name,
    link_whole: parts,
    link_args: cc.get_supported_link_arguments('-Wl,--gc-sections'),
    dependencies: [uses, system],
    install: true,
    kwargs: for_windows ? {'name_prefix': ''} : {'version': meson.project_version(), 'soversion': soversion},
  )
  meson.override_dependency(
    name,
    declare_dependency(link_with: shared, include_directories: public_include, compile_args: flags),
  )
  pkgconfig.generate(
    name: name,
    description: layer['description'],
    extra_cflags: flags,
    libraries: ['-L${libdir}', '-l' + name],
    libraries_private: system,
    requires_private: has_server ? requires : [], # Only Linux has static libraries.
  )
  if has_server
    custom_target(
      input: parts,
      output: 'lib@0@.a'.format(name),
      command: [find_program('host/merge-archives'), '@OUTPUT@', '@INPUT@'],
      install: true,
      install_dir: get_option('libdir'),
      install_mode: 'rw-r--r--',
    )
  endif
endforeach
subdir('host/package')

if for_windows and get_option('tests')
  subdir('tests/platforms/cross')
endif
if clients_only
  subdir_done()
endif

subdir('clients/web/cross')
subdir('sim/lua')
if have_wasm
  subdir('clients/web')
endif

if get_option('tests')
  subdir('tests')
endif
