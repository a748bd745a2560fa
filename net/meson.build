net_parts = [records_dep, dependency('libenet')]
net_lib = static_library('net', 'seal.c', 'token.c', 'udp.c', dependencies: net_parts)
net_dep = declare_dependency(link_with: net_lib, dependencies: net_parts)
