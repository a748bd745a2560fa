executable('bench-vm', 'vm.c', c_args: '-D_GNU_SOURCE', dependencies: bs_dep)
executable('bench-draw', 'draw.c', dependencies: [simulator_dep, view_dep])
executable('bench-net', 'net.c', dependencies: simulator_dep)
executable('bench-echo', 'echo.c', dependencies: [dependency('libuv'), host_dep])
