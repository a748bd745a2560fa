embed = find_program('embed')
m_dep = cc.find_library('m', required: false)

# The levels of SIMD that this build has, and their flags. A VM picks one at run time.
x86_levels = {'sse2': ['-msse2'], 'avx2': ['-mavx2'], 'avx512': ['-mavx512f']}
simd_levels = {
  'x86_64': x86_levels,
  'x86': x86_levels,
  'aarch64': {'neon': []},
  'wasm32': {'wasm': []},
}.get(host_machine.cpu_family(), {})

subdir('hash')
subdir('lang')
subdir('vm')
subdir('rules')
subdir('packs')
subdir('game')
