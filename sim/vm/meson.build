kernels = []
foreach level, flags : simd_levels
  kernels += static_library(
    'kernel-' + level,
    'kernel_vector.c',
    c_args: flags + ['-DKERNEL=kernel_' + level],
    include_directories: includes,
  ).extract_all_objects(recursive: false)
endforeach

actor_walkers = []
foreach mode : ['write', 'read', 'describe']
  actor_walkers += static_library(
    'actors-' + mode,
    'state_actors.c',
    c_args: ['-DWALK_MODE=WALK_' + mode.to_upper(), '-DWALK_ACTORS=@0@_actors'.format(mode)],
    include_directories: includes,
  ).extract_all_objects(recursive: false)
endforeach

vm_lib = static_library(
  'vm',
  'actors.c',
  'batch.c',
  'batch_interpret.c',
  'builtins.c',
  'builtins_motion.c',
  'builtins_numbers.c',
  'builtins_readers.c',
  'builtins_shots.c',
  'builtins_vectors.c',
  'call.c',
  'events.c',
  'heap.c',
  'host.c',
  'inspect.c',
  'interpret.c',
  'kernel.c',
  'lasers.c',
  'lifecycle.c',
  'load.c',
  'math.c',
  'motion.c',
  'print.c',
  'schedule.c',
  'slab.c',
  'snapshot.c',
  'state.c',
  'table.c',
  'tasks.c',
  'vm.c',
  'walker.c',
  'world.c',
  custom_target(
    input: 'library.bs',
    output: 'library.c',
    command: [embed, 'file', 'library_bs', '@INPUT@'],
    capture: true,
  ),
  objects: [kernels, actor_walkers],
  include_directories: includes,
)
bs_dep = declare_dependency(
  link_with: [vm_lib, lang_lib],
  include_directories: includes,
  dependencies: [hash_dep, m_dep],
)
