runner = executable(
  'runner',
  'runner.c',
  link_args: host_machine.cpu_family() == 'wasm32' ? ['-Wl,-z,stack-size=1048576'] : [],
  dependencies: [proto_dep, shooter_dep],
)
alias_target('targets-runner', runner)
