check_programs += {'server/limits': [server_dep]}
check_programs += {'server/phases': [server_dep]}
check_programs += {'server/units': [server_dep]}
node_tests += {
  'server/admission': 'sockets',
  'server/backend': 'sockets',
  'server/capacity': 'programs',
  'server/claims': 'sockets',
  'server/clock': 'programs',
  'server/files': 'sockets',
  'server/http': 'sockets',
  'server/loop': 'programs',
  'server/monitoring': 'sockets',
  'server/packs': 'sockets',
  'server/proxies': 'sockets',
  'server/recovery': 'sockets',
  'server/reference': 'sockets',
  'server/results': 'sockets',
  'server/saves': 'sockets',
  'server/seats': 'sockets',
  'server/secrets': 'sockets',
  'server/server': 'sockets',
  'server/storage': 'sockets',
  'server/threads': 'deep',
  'server/tls': 'sockets',
  'server/tokens': 'sockets',
  'server/watchdog': 'programs',
  'server/webhooks': 'sockets',
}

# One game, under several names and versions.
foreach game : [['tally', 1], ['tally', 2], ['tally', 3], ['abacus', 1]]
  shared_module(
    '@0@-@1@'.format(game[0], game[1]),
    'tally.c',
    name_prefix: '',
    include_directories: public_include,
    c_args: [
      '-D_GNU_SOURCE',
      '-DTALLY_NAME="@0@"'.format(game[0]),
      '-DTALLY_VERSION=@0@'.format(game[1]),
      '-DTALLY_JOINS=@0@'.format((game[1] > 1).to_int()),
    ],
  )
endforeach
