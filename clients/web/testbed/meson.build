testbed_install_dir = web_install_dir / 'testbed'

custom_target(
  output: ['main.js', 'worker.js'],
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
  'manual.css': 'manual.css',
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

# An author's pages of the manual, for the testbed's link.
marked = find_program(node_modules / '.bin/marked', required: false)
if not marked.found()
  warning('The testbed gets no manual until `npm ci` has been run again.')
  subdir_done()
endif
foreach page : ['authoring', 'builtins', 'patterns']
  custom_target(
    input: meson.project_source_root() / 'docs' / page + '.md',
    output: page + '.html',
    command: [find_program('manual-page'), marked, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: testbed_install_dir,
  )
endforeach
