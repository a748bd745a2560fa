executable('soak', 'soak_main.c', dependencies: simulator_dep)

foreach name : [
  'admission',
  'commands',
  'event_queue',
  'events',
  'limits',
  'netcode',
  'packs',
  'pauses',
  'saves',
  'seats',
  'setup',
  'transfers',
]
  check_programs += {'net' / name: [simulator_dep]}
endforeach
node_tests += {'net/match': 'sockets', 'net/mutants': 'deep'}

# The same game as a module, in two versions.
foreach version : ['1', '2']
  shared_module(
    'shop-' + version,
    'shop.c',
    name_prefix: '',
    c_args: ['-DSHOP_MODULE', '-DSHOP_VERSION=' + version],
    dependencies: rules_dep,
  )
endforeach
