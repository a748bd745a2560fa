executable('bench-vm', 'vm.c', dependencies: [simulator_dep, view_dep])
executable('bench-net', 'net.c', dependencies: simulator_dep)
executable('bench-echo', 'echo.c', dependencies: [dependency('libuv'), host_dep])
