client_parts = declare_dependency(include_directories: 'include', dependencies: net_dep)
client_lib = static_library('client', 'client.c', 'joining.c', 'logger.c', dependencies: client_parts)
client_dep = declare_dependency(link_with: client_lib, dependencies: client_parts)
