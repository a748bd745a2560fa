# A meson build has one host machine, so wasm comes from a second build of this same tree, nested in
# this folder. It runs every time, and its own ninja knows what is out of date.
web = get_option('web')
clang = find_program('clang', required: web)
have_wasm = clang.found() and find_program('llvm-ar', required: web).found()
if have_wasm
  probe = ['--target=wasm32-wasi', '-mexec-model=reactor', '-x', 'c', '/dev/null', '-o', '/dev/null']
  have_wasm = web.require(
    run_command(clang, probe, check: false).returncode() == 0,
    error_message: 'clang cannot link wasm: it needs lld, wasi-libc and libclang-rt-dev-wasm32',
  ).allowed()
endif
summary('wasm modules', have_wasm, bool_yn: true, section: 'Web')

if have_wasm
  # A module NAME.wasm is in `wasm_modules_dir` once `wasm_modules` is built.
  wasm_build_dir = meson.current_build_dir() / 'wasm'
  wasm_modules_dir = wasm_build_dir / 'clients/web/wasm'
  wasm_modules = custom_target(
    'wasm-modules',
    output: 'wasm.stamp',
    command: [
      find_program('wasm-modules'),
      wasm_build_dir,
      '@OUTPUT@',
      '-Dwerror=@0@'.format(get_option('werror')),
    ],
    build_always_stale: true,
  )
endif
