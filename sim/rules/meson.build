rules_lib = static_library(
  'rules',
  'error.c',
  'json_path.c',
  'json_scan.c',
  'state.c',
  include_directories: includes,
)
rules_dep = declare_dependency(link_with: rules_lib, include_directories: includes)

# Apart, so that what uses only the rules interface cannot reach the VM.
state_vm_lib = static_library('state-vm', 'state_vm.c', dependencies: [rules_dep, bs_dep])
state_vm_dep = declare_dependency(link_with: state_vm_lib, dependencies: [rules_dep, bs_dep])
