sim_include = include_directories('include')
sim_root = include_directories('.')
embed = find_program('embed')
m_dep = cc.find_library('m', required: false)

# On x86, Debian's xxHash picks its SIMD level at run time. Elsewhere its header is all we need.
xxhash = dependency('libxxhash', native: true, include_type: 'system')
if not meson.is_cross_build() and cc.has_function('XXH3_64bits_dispatch', dependencies: xxhash)
  xxhash_dep = declare_dependency(
    compile_args: '-DXXH3_64bits=XXH3_64bits_dispatch',
    dependencies: xxhash,
  )
  xxhash_libraries = [xxhash]
else
  # A cross compiler must see this one header, and not the rest of the build machine's.
  configure_file(
    input: xxhash.get_variable('includedir') / 'xxhash.h',
    output: 'xxhash.h',
    copy: true,
  )
  xxhash_dep = declare_dependency(compile_args: '-DXXH_INLINE_ALL', include_directories: sim_root)
  xxhash_libraries = []
endif

subdir('lang')
subdir('vm')
subdir('rules')
subdir('packs')
subdir('game')
