install_headers('bs.h', 'bs_api.h', 'bs_inspect.h')
install_headers(
  'volley/client.h',
  'volley/main.h',
  'volley/rules.h',
  'volley/session.h',
  'volley/shooter.h',
  'volley/state.h',
  subdir: 'volley',
)
