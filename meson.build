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
  '-Wformat=2',
  '-fvisibility=hidden',
  # A fused multiply-add rounds once where other targets round twice.
  '-ffp-contract=off',
  '-DVOLLEY_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)

subdir('sim')

# These come after every library, since a wasm module may link any portable one.
if host_machine.cpu_family() == 'wasm32'
  subdir('clients/web/wasm')
elif not portable_only
  subdir('cross')
  if have_wasm
    subdir('clients/web')
  endif
endif

if not portable_only and get_option('tests')
  subdir('tests')
endif
