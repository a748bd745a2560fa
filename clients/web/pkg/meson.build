web_pkg = [
  custom_target(
    input: wasm_modules,
    output: 'bs_bg.wasm',
    command: ['cp', wasm_modules_dir / 'bs_bg.wasm', '@OUTPUT@'],
    install: true,
    install_dir: web_install_dir / 'pkg',
    install_mode: 'rw-r--r--',
  ),
]

configure_file(
  input: 'package.json.in',
  output: 'package.json',
  configuration: {'VERSION': meson.project_version()},
  install_dir: web_install_dir / 'pkg',
)

foreach source : ['bs.js', 'types/bs.d.ts']
  web_pkg += custom_target(
    input: source,
    output: '@PLAINNAME@',
    command: copy,
    install: true,
    install_dir: web_install_dir / 'pkg',
  )
endforeach
