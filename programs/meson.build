volley_exe = executable('volley', 'volley.c', dependencies: [cli_dep], install: true)
