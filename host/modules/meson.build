host_sources += files('module.c', 'stock.c')
if not clients_only
  host_sources += files(
    'elf_image.c',
    'elf_rename.c',
    'interpose.c',
    'interpose_math.c',
    'interpose_results.c',
    'isolate.c',
    'library.c',
    'library_search.c',
    'object_file.c',
    'redirect.c',
  )
endif

# What a program must hold whole, and export, to load a module that does not link volley-core.
module_helpers = [rules_lib, state_vm_lib, vm_lib, lang_lib, hash_lib]
