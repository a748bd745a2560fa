x86_levels = {'sse2': ['-msse2'], 'avx2': ['-mavx2'], 'avx512': ['-mavx512f']}
levels = {'x86_64': x86_levels, 'x86': x86_levels, 'aarch64': {'neon': []}, 'wasm32': {'wasm': []}}

kernels = []
foreach level, flags : levels.get(host_machine.cpu_family(), {})
  kernels += static_library(
    'kernel-' + level,
    'kernel_vector.c',
    c_args: flags + ['-DKERNEL=kernel_' + level],
    include_directories: [sim_include, sim_root],
  ).extract_all_objects(recursive: false)
endforeach

vm_lib = static_library(
  'vm',
  'actors.c',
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
  'load.c',
  'math.c',
  'motion.c',
  'print.c',
  'slab.c',
  'snapshot.c',
  'state.c',
  'state_actors.c',
  'table.c',
  'tasks.c',
  'vm.c',
  'walker.c',
  custom_target(
    input: 'library.bs',
    output: 'library.c',
    command: [embed, 'file', 'library_bs', '@INPUT@'],
    capture: true,
  ),
  objects: kernels,
  include_directories: [sim_include, sim_root],
  dependencies: xxhash_dep,
)
bs_dep = declare_dependency(
  link_with: [vm_lib, lang_lib],
  include_directories: sim_include,
  dependencies: [xxhash_dep, m_dep],
)
