dodge_lib = static_library('dodge', 'dodge.c', dependencies: bs_dep)
dodge_dep = declare_dependency(link_with: dodge_lib, dependencies: bs_dep)

shooter_lib = static_library(
  'shooter',
  'bot.c',
  'config.c',
  'content.c',
  'enemies.c',
  'fields.c',
  'items.c',
  'json_table.c',
  'kind_check.c',
  'presentation.c',
  'settings.c',
  'ships.c',
  'shooter.c',
  'step_output.c',
  pack_sources['aurora'],
  pack_sources['embers'],
  pack_sources['destroids'],
  dependencies: [state_vm_dep, dodge_dep],
)
shooter_dep = declare_dependency(link_with: shooter_lib, dependencies: [state_vm_dep, dodge_dep])
