# The wasm modules. Only the cross build for wasm reads this file.
wasm_dep = declare_dependency(
  sources: files('runtime.c'),
  include_directories: includes,
  link_args: [
    '-mexec-model=reactor',
    # With the stack below the data, an overflow traps and corrupts nothing.
    '-Wl,--stack-first,-z,stack-size=1048576',
    '-Wl,--strip-all',
  ],
)

# The package calls these directly.
vm_exports = []
foreach name : [
  'bullets', 'cancel', 'clear', 'clear_beat', 'clear_bounds', 'clear_events', 'clear_input', 'clone',
  'defined_name', 'errors', 'eval', 'events', 'format', 'formatted_free', 'function_at', 'kill',
  'lasers', 'load_named', 'restore', 'set_beat', 'set_bounds', 'set_input', 'set_position',
  'set_spawn_events', 'set_targets', 'sim_version', 'snapshot_size', 'spawn', 'state_hash',
  'symbol_name', 'tag_name', 'tick', 'tick_count', 'vm_free', 'warnings', 'write_snapshot',
]
  vm_exports += '-Wl,--export=bs_' + name
endforeach

alias_target(
  'modules',
  executable(
    'bs_bg',
    'package.c',
    name_suffix: 'wasm',
    link_args: vm_exports,
    dependencies: [wasm_dep, dodge_dep],
  ),
  executable('game', 'game.c', name_suffix: 'wasm', dependencies: [wasm_dep, view_dep]),
)
