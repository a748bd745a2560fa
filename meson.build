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

# Internal headers are named from here: "os/file.h".
root_include = include_directories('.')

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

subdir('os')

subdir('bulletml')
subdir('records')
subdir('net')
subdir('clients/net')

subdir('server')

subdir('clients/cli')
subdir('libraries')
subdir('programs')

subdir('clients/desktop')

subdir('cross')
if have_wasm
  subdir('clients/web')
endif

if get_option('tests')
  subdir('tests')
endif
