if have_lua
  node_tests += {
    'lua/matches': 'programs',
    'lua/upgrade': 'programs',
    'lua/clients': 'clients',
    'examples/tutorial': 'clients',
  }
  scripts = executable(
    'lua-scripts',
    'drawing.c',
    'harness.c',
    'reload.c',
    'rules.c',
    c_args: [
      '-DLUA_GAME="@0@"'.format(lua_game[0].full_path()),
      '-DSTARFALL="@0@"'.format(meson.project_source_root() / 'examples/starfall'),
    ],
    dependencies: [suite_dep, client_dep, view_dep],
  )
  test('lua/scripts', scripts, depends: lua_game, suite: 'programs', timeout: 600)
else
  unavailable += {'lua': ['programs', 'the lua game']}
endif
