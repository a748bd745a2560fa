host_sources += files('module.c')
if host_machine.system() != 'windows'
  host_sources += files('interpose.c', 'isolate.c', 'library.c', 'object_file.c', 'redirect.c')
endif

# What a program must hold whole, and export, to load a module that does not link volley-core.
module_helpers = [rules_lib, state_vm_lib, vm_lib, lang_lib, hash_lib]
