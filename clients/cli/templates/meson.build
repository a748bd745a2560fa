# What `volley new` writes.
cli_sources += pack_sources['starter']

# The commands that start a game, and those that play and read its matches.
cli_sources += files(
  '../bot.c',
  '../demo.c',
  '../new.c',
  '../replay.c',
  '../token.c',
)
