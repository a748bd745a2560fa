rules_lib = static_library('rules', 'error.c', 'state.c', include_directories: sim_include)
rules_dep = declare_dependency(link_with: rules_lib, include_directories: sim_include)

install_headers('../include/volley/rules.h', '../include/volley/state.h', subdir: 'volley')
