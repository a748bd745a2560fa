# The `lua` game. `volley build` makes it, so the top reads this file after it has defined `volley`.
lua = get_option('lua').require(have_wasm, error_message: 'the lua game needs the option `web`')
lua_sources = get_option('sources') != '' ? get_option('sources') : meson.project_build_root() / 'sources'
if lua.enabled()
  run_command(find_program('../../host/package/fetch-sources'), lua_sources, 'lua5.4', check: true)
endif
have_lua = (
  lua.allowed()
  and import('fs').is_dir(lua_sources / 'lua5.4')
  and find_program('wasm2c', required: lua).found()
)
summary('the lua game (-Dlua=enabled fetches Lua)', have_lua, bool_yn: true, section: 'Web')

if have_lua
  # The script knows what is out of date, and `cp -p` keeps the times from which ninja can tell.
  lua_game = custom_target(
    output: ['lua.so', 'lua.wasm', 'lua-licence.txt'],
    command: [
      'sh',
      '-c',
      '"$0" "$1" "$2" && cp -p "$2"/lua-game/lua.so "$2"/lua-game/lua.wasm "$3" && cp -p "$2"/lua5.4/debian/copyright "$3"/lua-licence.txt',
      find_program('build'),
      volley,
      lua_sources,
      '@OUTDIR@',
    ],
    build_always_stale: true,
    install: true,
    install_dir: 'lib/volley',
    install_mode: 'rw-r--r--',
  )
endif
