# This folder of the build is laid out as share/volley/web is, so a server can serve either.
web_build_dir = meson.current_build_dir()
web_install_dir = get_option('datadir') / 'volley/web'
copy = [find_program('cp'), '@INPUT@', '@OUTPUT@']

subdir('pkg')
subdir('volley-web')

install_data('wasm/volley-wasm', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
custom_target(
  input: wasm_modules,
  output: 'volley-web.o',
  command: ['cp', wasm_modules_dir / 'volley-web.o', '@OUTPUT@'],
  install: true,
  install_dir: get_option('datadir') / 'volley/wasm',
  install_mode: 'rw-r--r--',
)

# `npm ci` puts the editor and its bundler here.
node_modules = meson.project_source_root() / 'node_modules'
esbuild = find_program(node_modules / '.bin/esbuild', required: get_option('testbed'))
summary('testbed (needs `npm ci`)', esbuild.found(), bool_yn: true, section: 'Web')
if esbuild.found()
  subdir('testbed')
endif

# A build with no testbed has no link to it.
without_testbed = [find_program('sed'), '/href="testbed/d', '@INPUT@']
web_page = [
  custom_target(
    input: 'game/index.html',
    output: 'index.html',
    command: esbuild.found() ? [find_program('cat'), '@INPUT@'] : without_testbed,
    capture: true,
    install: true,
    install_dir: web_install_dir,
  ),
  custom_target(
    input: wasm_modules,
    output: 'game.wasm',
    command: ['cp', wasm_modules_dir / 'game.wasm', '@OUTPUT@'],
    install: true,
    install_dir: web_install_dir,
    install_mode: 'rw-r--r--',
  ),
]
foreach name : [
  'address.js',
  'buttons.js',
  'help.js',
  'history.js',
  'lobby.js',
  'main.js',
  'model.js',
  'names.js',
  'page.js',
  'quads.js',
  'screen.js',
  'shooter.js',
  'speaker.js',
  'storage.js',
  'style.css',
  'touch.js',
  'wording.js',
]
  web_page += custom_target(
    input: 'game' / name,
    output: name,
    command: copy,
    install: true,
    install_dir: web_install_dir,
  )
endforeach

if have_lua
  subdir('lua')
  web_page += custom_target(input: 'lua/lua.html', output: 'lua.html', command: copy, install: true, install_dir: web_install_dir)
endif
