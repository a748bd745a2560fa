project('arena', 'c', default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

volley = find_program('volley')

# arena.so is for the stock server, the tools and native clients, and arena.wasm is for browsers.
game = custom_target(
  input: 'rules.c',
  depend_files: 'arena.h',
  output: ['arena.so', 'arena.wasm'],
  command: [volley, 'build', '-o', '@OUTDIR@/arena', '@INPUT@', '-Wall'],
  build_by_default: true,
)

# For players. It loads the very module that the server does.
executable(
  'arena-client',
  'client.c',
  c_args: '-DARENA_MODULE="@0@"'.format(game[0].full_path()),
  dependencies: dependency('volley-client'),
)

# Plays the rules with rollbacks, and fails if they trap.
test('synctest', volley, args: ['synctest', '--game', game[0]], timeout: 120)
