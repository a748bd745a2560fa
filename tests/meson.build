sanitized = get_option('b_sanitize') != 'none'

# A Check program is one or more files that define `test_suite`, linked with this.
suite_dep = declare_dependency(
  link_with: static_library(
    'suite',
    'support/main.c',
    c_args: '-DSANITIZED=@0@'.format(sanitized.to_int()),
    dependencies: dependency('check'),
  ),
  include_directories: include_directories('support'),
  dependencies: [dependency('check'), os_dep],
)

simulator_parts = [proto_dep, shooter_dep, os_dep]
simulator_dep = declare_dependency(
  link_with: static_library(
    'simulator',
    'net/jumps.c',
    'net/simulator.c',
    'net/soak.c',
    dependencies: simulator_parts,
  ),
  dependencies: simulator_parts,
)
executable('soak', 'net/soak_main.c', dependencies: simulator_dep)

# One with a decimal comma.
locale = custom_target(
  output: 'de_DE.UTF-8',
  command: ['localedef', '-i', 'de_DE', '-f', 'UTF-8', './@OUTPUT@'],
)

suites = {
  'vm/scripts': [bs_dep],
  'vm/api': [bs_dep],
  'vm/inspect': [bs_dep],
  'vm/determinism': [bs_dep, dependency('threads')],
  'game/shooter': [simulator_dep],
  'game/config': [simulator_dep],
  'game/state': [simulator_dep],
  'records/formats': [simulator_dep, net_dep],
  'net/netcode': [simulator_dep],
  'net/faults': [simulator_dep],
  'limits/vm': [bs_dep],
  'limits/match': [simulator_dep],
  'limits/server': [server_dep],
}
if add_languages('cpp', native: false, required: false)
  libbulletml = meson.get_compiler('cpp').find_library('bulletml', required: false)
  if libbulletml.found()
    oracle_dep = declare_dependency(sources: 'bulletml/oracle.cpp', dependencies: libbulletml)
    suites += {'bulletml/import': [bulletml_dep, oracle_dep]}
  endif
endif
foreach name, uses : suites
  test(
    name,
    executable(name.replace('/', '-'), name + '.c', dependencies: [suite_dep, uses]),
    depends: locale,
    env: {'LOCPATH': meson.current_build_dir()},
    workdir: meson.project_source_root(),
    suite: 'unit',
    timeout: 600,
  )
endforeach

subdir('fuzz')

# Each of these is tests/e2e/NAME.test.js. They mostly wait on real time, so several run at once.
executable('stranger', 'e2e/stranger.c', dependencies: net_dep)
node = find_program('node', required: false, disabler: true)
end_to_end = {'server': 'sockets', 'match': 'sockets', 'tools': 'sockets'}
if not sanitized
  end_to_end += {'limits': 'sockets'}
endif
if have_wasm and sdl.found()
  end_to_end += {'clients': 'clients', 'package': 'installed', 'install': 'installed'}
endif
if have_wasm and esbuild.found()
  end_to_end += {'testbed': 'clients'}
endif
foreach name, suite : end_to_end
  test(
    'e2e/' + name,
    node,
    args: files('e2e' / name + '.test.js'),
    env: {'BUILD_DIR': meson.project_build_root()},
    workdir: meson.project_source_root(),
    is_parallel: suite != 'clients',
    suite: suite,
    timeout: 600,
  )
endforeach

executable('bench-vm', 'bench/vm.c', dependencies: [simulator_dep, view_dep])
executable('bench-net', 'bench/net.c', dependencies: simulator_dep)
executable('bench-echo', 'bench/echo.c', dependencies: [dependency('libenet'), dependency('libuv'), os_dep])
