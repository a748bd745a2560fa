runner = executable(
  'runner',
  'runner.c',
  link_args: host_machine.cpu_family() == 'wasm32' ? ['-Wl,-z,stack-size=1048576'] : [],
  dependencies: [proto_dep, shooter_dep],
)
alias_target('targets-runner', runner)

if host_machine.system() in ['linux', 'mingw']
  module_runner = executable(
    'module-runner',
    'module_runner.c',
    name_suffix: host_machine.system() == 'mingw' ? 'exe' : [],
    dependencies: proto_dep,
  )
  alias_target('targets-module-runner', module_runner)
endif
