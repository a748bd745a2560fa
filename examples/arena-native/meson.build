project('arena', 'c', default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

# For the stock server and tools: volleyd --game build/arena.so
module = shared_module(
  'arena',
  'rules.c',
  name_prefix: '',
  gnu_symbol_visibility: 'hidden',
  dependencies: dependency('volley-core'),
)

# For players: the same rules, linked into a client.
executable('arena-client', 'client.c', 'rules.c', dependencies: dependency('volley-client'))

# Plays the rules with rollbacks, in fresh games and beside other matches, and compares every tick.
test('synctest', find_program('volley'), args: ['synctest', '--game', module], timeout: 120)
