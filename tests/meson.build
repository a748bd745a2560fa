sanitized = get_option('b_sanitize') != 'none'

# A Check program is one or more files that define `test_suite`, linked with this.
suite_dep = declare_dependency(
  link_with: static_library(
    'suite',
    'support/main.c',
    include_directories: includes,
    c_args: '-DSANITIZED=@0@'.format(sanitized.to_int()),
    dependencies: dependency('check'),
  ),
  dependencies: [dependency('check'), host_dep],
)

simulator_parts = [proto_dep, shooter_dep, host_dep]
simulator_dep = declare_dependency(
  link_with: static_library(
    'simulator',
    'net/command_audit.c',
    'net/event_audit.c',
    'net/jumps.c',
    'net/network.c',
    'net/shop.c',
    'net/simulator.c',
    'net/soak.c',
    'net/sticks.c',
    dependencies: simulator_parts,
  ),
  dependencies: simulator_parts,
)

# One with a decimal comma.
locale = custom_target(
  output: 'de_DE.UTF-8',
  command: ['localedef', '-i', 'de_DE', '-f', 'UTF-8', './@OUTPUT@'],
  build_by_default: true,
)

# Each folder adds to these three.
#
# A Check program, FOLDER/NAME.c, with what it links. All are in the suite `unit`.
check_programs = {}
# A file for node's test runner, FOLDER/NAME.test.js, with its suite:
#   sockets    real processes on loopback; also run under the sanitizers
#   programs   the same, but not under the sanitizers
#   clients    a browser or a window, one file at a time
#   deep       slow, or in need of another platform's tools: for `./run test deep`
#   long       too slow for CI's 40 minutes: for `./run test long`
node_tests = {}
# A test that cannot be built, with its suite and what it lacks. It is listed, and fails.
unavailable = {}

# These start first, in this order. A test that runs alone then has no others to wait for, and a
# long one does not run on after the rest have ended.
priorities = {'server/watchdog': 2, 'examples/c-game': 1, 'fleet/simulation': 1}

# The other tests start in this order.
foreach folder : [
  'cli',
  'vm',
  'game',
  'bulletml',
  'records',
  'net',
  'desync',
  'sandbox',
  'lua',
  'transport',
  'server',
  'fleet',
  'stored',
  'limits',
  'authoring',
  'web',
  'install',
  'examples',
  'platforms',
  'fuzz',
  'bench',
]
  subdir(folder)
endforeach

foreach name, uses : check_programs
  test(
    name,
    executable(name.replace('/', '-'), name + '.c', dependencies: [suite_dep, uses]),
    depends: locale,
    # With LOCPATH, glibc leaks when a library that libcurl links makes a locale.
    env: name == 'vm/determinism' ? {'LOCPATH': meson.current_build_dir()} : {},
    workdir: meson.project_source_root(),
    priority: priorities.get(name, 0),
    suite: 'unit',
    timeout: 600,
  )
endforeach

node = find_program('node', required: false)
foreach name, suite : node_tests
  if not node.found()
    unavailable += {name: [suite, 'node']}
    continue
  endif
  test(
    name,
    node,
    args: files(name + '.test.js'),
    env: {'BUILD_DIR': meson.project_build_root()},
    workdir: meson.project_source_root(),
    # The watchdog's tests keep some twenty servers busy, and some of those spin.
    is_parallel: suite != 'clients' and name != 'server/watchdog',
    priority: priorities.get(name, 0),
    suite: suite,
    timeout: 900,
  )
endforeach

foreach name, row : unavailable
  test(
    name,
    find_program('sh'),
    args: ['-c', 'echo "This test cannot run without $0." >&2; exit 1', row[1]],
    suite: row[0],
  )
endforeach
