std = "luajit"

files["**/love/**"] = { std = "+love", read_globals = { "love.arg.parseGameArguments" } }
files["**/neovim/**"] = { globals = { "vim" } }
files["**/neovim.lua"] = { globals = { "vim" } }

-- Redis runs its scripts in Lua 5.1.
files["server/**"] = { std = "lua51", read_globals = { "redis", "KEYS", "ARGV", "cjson", "cmsgpack" } }

-- Scripts of the `lua` game, and the part of it that is in Lua.
local script = { std = "lua54", read_globals = { "volley" } }
files["sim/lua/**"] = script
files["examples/*/*.lua"] = script
files["tests/sandbox/games/**"] = script
files["**/.types/**"] = { std = "lua54", globals = { "volley" }, unused_args = false }
