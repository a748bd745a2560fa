check_programs += {'desync/faults': [simulator_dep], 'desync/rulings': [proto_dep]}
node_tests += {
  'desync/isolation': 'sockets',
  'desync/logs': 'sockets',
  'desync/modules': 'programs',
  'desync/page': 'clients',
  'desync/places': 'programs',
  'desync/seeds': 'long',
  'desync/verdicts': 'programs',
}

# The zoo links nothing of Volley's, and so finds its helpers in the program that loads it.
zoo_builds = {
  'zoo': ['-DZOO_BUILD="zoo 1.0 linux"'],
  'zoo-other': [
    '-DZOO_BUILD="zoo 1.0 <other>"',
    '-DZOO_OTHER_BUILD',
    '-freciprocal-math',
    host_machine.cpu_family().startswith('x86') ? '-funsigned-char' : '-fsigned-char',
  ],
}
foreach name, arguments : zoo_builds
  shared_module(
    name,
    'zoo.c',
    name_prefix: '',
    c_args: ['-D_GNU_SOURCE', arguments],
    include_directories: includes,
    dependencies: m_dep,
    override_options: ['optimization=2'],
  )
endforeach
executable(
  'zoo-match',
  'zoo_match.c',
  dependencies: simulator_dep,
  export_dynamic: true,
  link_whole: module_helpers,
)
