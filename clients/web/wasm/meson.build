# The wasm modules. Only the cross build for wasm reads this file.
wasm_link_args = [
  '-mexec-model=reactor',
  # With the stack below the data, an overflow traps and corrupts nothing.
  '-Wl,--stack-first,-z,stack-size=1048576',
  '-Wl,--strip-all',
]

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

# What volley-wasm links into every game.
web_library = custom_target(
  output: 'volley-web.o',
  input: [
    static_library('bridge', 'bridge.c', dependencies: proto_dep),
    proto_lib,
    shooter_lib,
    dodge_lib,
    state_vm_lib,
    rules_lib,
    vm_lib,
    lang_lib,
    hash_lib,
  ],
  command: [find_program('merge-objects'), '@OUTPUT@', '@INPUT@'],
)

# Our own page's game is linked as a studio's is.
game_wasm = custom_target(
  output: 'game.wasm',
  input: [static_library('shooter-page', 'shooter_page.c', dependencies: view_dep), view_lib],
  command: [find_program('volley-wasm'), '-o', '@OUTPUT@', '-Wl,--whole-archive', '@INPUT@', '-Wl,--no-whole-archive'],
  env: {'VOLLEY_WASM_LIBRARY': web_library.full_path()},
  depends: web_library,
)

alias_target(
  'modules',
  executable(
    'bs_bg',
    'package.c',
    'runtime.c',
    name_suffix: 'wasm',
    include_directories: includes,
    link_args: [wasm_link_args, vm_exports],
    dependencies: dodge_dep,
  ),
  executable(
    'sandbox',
    'bridge.c',
    'sandbox.c',
    name_suffix: 'wasm',
    # Below 2 GiB, every address is a positive number in JavaScript.
    link_args: [wasm_link_args, '-Wl,--max-memory=2147483648'],
    dependencies: [proto_dep, sandbox_dep],
  ),
  executable(
    'script-view',
    'runtime.c',
    'script_page.c',
    name_suffix: 'wasm',
    link_args: wasm_link_args,
    dependencies: view_dep,
  ),
  game_wasm,
)
