# A Check program is one or more files that define `test_suite`, linked with this.
suite_dep = declare_dependency(
  link_with: static_library('suite', 'support/main.c', dependencies: dependency('check')),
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
  'vm/determinism': [bs_dep, dependency('threads')],
  'net/netcode': [simulator_dep],
  'net/faults': [simulator_dep],
}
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
