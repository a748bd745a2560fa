testbed_install_dir = web_install_dir / 'testbed'

custom_target(
  output: ['main.js', 'dodger.js'],
  command: [find_program('bundle'), esbuild, '@OUTDIR@'],
  depfile: 'bundle.d',
  install: true,
  install_dir: testbed_install_dir,
)
custom_target(
  input: wasm_modules,
  output: 'bs_bg.wasm',
  command: ['cp', wasm_modules_dir / 'bs_bg.wasm', '@OUTPUT@'],
  install: true,
  install_dir: testbed_install_dir,
  install_mode: 'rw-r--r--',
)
foreach name, source : {
  'index.html': 'index.html',
  'style.css': 'style.css',
  'LICENSE-CodeMirror': node_modules / '@codemirror/view/LICENSE',
}
  custom_target(
    input: source,
    output: name,
    command: copy,
    install: true,
    install_dir: testbed_install_dir,
  )
endforeach
