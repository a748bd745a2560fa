executable('stranger', 'stranger.c', dependencies: host_dep)
