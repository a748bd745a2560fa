cli_sources += files(
  'enet_transport.c',
  'figures.c',
  'load.c',
  'player.c',
  'recording.c',
  'server_address.c',
)

# The libraries for WebSocket are the server's, so a build that must do without those has none.
if has_server and get_option('load_websocket')
  cli_sources += files('websocket_transport.c')
  cli_parts += [found['openssl'], cc.find_library('wslay', has_headers: 'wslay/wslay.h')]
else
  cli_sources += files('no_websocket.c')
endif
