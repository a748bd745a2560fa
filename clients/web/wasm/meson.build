# The wasm modules. Only the cross build for wasm reads this file.
wasm_dep = declare_dependency(
  sources: files('runtime.c'),
  include_directories: include_directories('.'),
  link_args: [
    '-mexec-model=reactor',
    # With the stack below the data, an overflow traps and corrupts nothing.
    '-Wl,--stack-first,-z,stack-size=1048576',
    '-Wl,--strip-all',
  ],
)

modules = {
  'bs_bg': {'sources': [], 'dependencies': [rules_dep]},
}

built = []
foreach name, module : modules
  built += executable(
    name,
    module['sources'],
    name_suffix: 'wasm',
    dependencies: [wasm_dep, module['dependencies']],
  )
endforeach
alias_target('modules', built)
