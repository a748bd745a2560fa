sim_include = include_directories('include')

subdir('rules')
