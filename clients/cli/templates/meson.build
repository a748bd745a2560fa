# What `volley new` writes: a pack for the shooter, a game in C in two forms, and one in Lua.
cli_sources += pack_sources['starter']
foreach name : ['arena', 'arena-native']
  template = []
  foreach file : ['arena.h', 'client.c', 'meson.build', 'rules.c']
    template += files('../../../examples' / name / file)
  endforeach
  cli_sources += custom_target(
    input: template,
    output: name + '.c',
    command: [embed, 'pack', name.underscorify(), '@INPUT@'],
    capture: true,
  )
endforeach

starfall = meson.project_source_root() / 'examples/starfall'
template = [
  '.luarc.json', '.types/volley.lua', 'boss.bs', 'bot.lua', 'burst.wav', 'draw.lua', 'enemies.lua',
  'heart.png', 'main.lua', 'ping.wav', 'ships.lua', 'shop.lua', 'shot.wav', 'world.lua',
]
paths = []
foreach file : template
  paths += starfall / file
endforeach
cli_sources += custom_target(
  output: 'starfall.c',
  command: ['env', '-C', starfall, embed, 'tree', 'starfall', template],
  depend_files: paths,
  capture: true,
)

# The commands that start a game, and those that play and read its matches.
cli_sources += files(
  '../bot.c',
  '../demo.c',
  '../new.c',
  '../replay.c',
  '../token.c',
)
