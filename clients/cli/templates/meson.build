# What `volley new` writes: a pack for the shooter, and a game.
cli_sources += pack_sources['starter']
cli_sources += custom_target(
  input: files(
    '../../../examples/arena/arena.h',
    '../../../examples/arena/client.c',
    '../../../examples/arena/meson.build',
    '../../../examples/arena/rules.c',
  ),
  output: 'arena.c',
  command: [embed, 'pack', 'arena', '@INPUT@'],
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
