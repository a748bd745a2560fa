# The page of the `lua` game, but for lua.html, which lies beside the shooter's index.html.
installed = {'install': true, 'install_dir': web_install_dir / 'lua', 'install_mode': 'rw-r--r--'}

custom_target(
  input: wasm_modules,
  output: 'script-view.wasm',
  command: ['cp', wasm_modules_dir / 'script-view.wasm', '@OUTPUT@'],
  kwargs: installed,
)
foreach name : ['controls.js', 'files.js', 'main.js', 'screen.js', 'speaker.js', 'view.js']
  custom_target(input: name, output: name, command: copy, kwargs: installed)
endforeach
