foreach name, uses : {
  'vm': bs_dep,
  'game': shooter_dep,
  'frames': [client_dep, shooter_dep],
  'cache': [cli_dep, shooter_dep],
  'sandbox': [host_dep, sandbox_dep, shooter_dep],
  'sticks': [cli_dep, server_dep],
}
  executable('bench-' + name, name + '.c', c_args: '-D_GNU_SOURCE', dependencies: uses)
endforeach

executable('bench-draw', 'draw.c', dependencies: [simulator_dep, view_dep])
executable('bench-net', 'net.c', dependencies: simulator_dep)
executable('bench-echo', 'echo.c', dependencies: [dependency('libuv'), host_dep])
