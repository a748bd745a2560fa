# What `volley new` writes: a pack for the shooter, and a game in two forms.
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

# The commands that start a game, and those that play and read its matches.
cli_sources += files(
  '../bot.c',
  '../demo.c',
  '../new.c',
  '../replay.c',
  '../token.c',
)
