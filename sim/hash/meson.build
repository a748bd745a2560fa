# A cross compiler must see this one header, and not the rest of the build machine's.
xxhash_header = configure_file(
  input: dependency('libxxhash', native: true).get_variable('includedir') / 'xxhash.h',
  output: 'xxhash.h',
  copy: true,
)
hash_flags = ['-DXXH_INLINE_ALL', '-isystem', meson.current_build_dir()]

# In wasm with SIMD, xxHash 0.8.2 and later take clang's arm_neon.h for Emscripten's imitation of it.
if host_machine.cpu_family() == 'wasm32'
  hash_flags += '-U__wasm_simd128__'
endif

hash_levels = []
foreach level, flags : simd_levels
  if level.startswith('avx')
    hash_levels += static_library(
      'hash-' + level,
      'hash_vector.c',
      include_directories: includes,
      c_args: hash_flags + flags + ['-DHASH=hash_' + level],
    ).extract_all_objects(recursive: false)
  endif
endforeach

hash_lib = static_library('hash', 'hash.c', include_directories: includes, objects: hash_levels, c_args: hash_flags)
hash_dep = declare_dependency(link_with: hash_lib)
