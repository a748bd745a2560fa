# The npm package. The game page imports it from here too.
package_install_dir = web_install_dir / 'volley-web'

configure_file(
  input: 'package.json.in',
  output: 'package.json',
  configuration: {'VERSION': meson.project_version()},
  install_dir: package_install_dir,
)

custom_target(
  input: wasm_modules,
  output: 'sandbox.wasm',
  command: ['cp', wasm_modules_dir / 'sandbox.wasm', '@OUTPUT@'],
  install: true,
  install_dir: package_install_dir,
  install_mode: 'rw-r--r--',
)

foreach name : [
  'connection.js',
  'engine.js',
  'file-cache.js',
  'index.js',
  'json.js',
  'module.js',
  'options.js',
  'replay.js',
  'sandbox.js',
  'session.js',
  'tickets.js',
  'values.js',
  'volley-web.d.ts',
]
  custom_target(input: name, output: name, command: copy, install: true, install_dir: package_install_dir)
endforeach

if have_lua
  foreach name, index : {'lua.wasm': 1, 'lua-licence.txt': 2}
    custom_target(
      input: lua_game[index],
      output: name,
      command: copy,
      install: true,
      install_dir: package_install_dir,
      install_mode: 'rw-r--r--',
    )
  endforeach
endif
