std = "luajit"

files["**/love/**"] = { std = "+love", read_globals = { "love.arg.parseGameArguments" } }
files["**/neovim/**"] = { globals = { "vim" } }
files["**/neovim.lua"] = { globals = { "vim" } }

-- Redis runs its scripts in Lua 5.1.
files["server/**"] = { std = "lua51", read_globals = { "redis", "KEYS", "ARGV", "cjson", "cmsgpack" } }
