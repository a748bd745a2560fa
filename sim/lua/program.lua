-- Compiles the pack's scripts, and runs them in an environment whose `require` reads the pack.
local native = ...
local registry = debug.getregistry()
local random_state = select(2, debug.getupvalue(math.random, 1))

---@alias Chunks table<string, { id: integer, run: function }> By the file's name.

--- One run of main.lua.
---@class Version
---@field chunks Chunks
---@field globals table
---@field loaded table<string, any>
---@field game table What main.lua returned.

---@type Chunks
local chunks = {}
---@type Version
local live
--- The state of `math.random` when main.lua first ran.
---@type string
local first_random

local program = {}

---@param source table
---@return table
local function copy(source)
    local result = {}
    for key, value in pairs(source) do result[key] = value end
    return result
end

local standard_globals, standard_modules = copy(_G), copy(registry._LOADED)
standard_globals.dofile, standard_globals.loadfile = nil, nil

-- ---- Compiling ----

---@param name string
---@return function? chunk
---@return string? message
local function compile_file(name)
    local source = volley.read(name)
    if source:find("^[\xFE\xFF]") or source:find("^.?\0") then
        return nil, name .. ":1: this looks like UTF-16; save the file as UTF-8"
    end
    source = source:gsub("^\xEF\xBB\xBF", ""):gsub("^#", "--")
    return load(source, "@" .. name, "t")
end

--- Compiles each script that is new or has changed, and reports the errors of all of them.
function program.compile()
    local compiled, errors = {}, {}
    for name, id in pairs(native.list_files()) do
        if chunks[name] and chunks[name].id == id then
            compiled[name] = chunks[name]
        elseif name:find("%.lua$") then
            local run, message = compile_file(name)
            compiled[name], errors[#errors + 1] = { id = id, run = run }, message
        end
    end
    table.sort(errors)
    if #errors > 0 then error(table.concat(errors, "\n"), 0) end
    if not compiled["main.lua"] then error("the pack has no main.lua", 0) end
    chunks = compiled
end

-- ---- Running ----

---@param version Version
---@param name string
---@return string? file
local function find_module(version, name)
    local path = name:gsub("%.", "/")
    if version.chunks[path .. ".lua"] then return path .. ".lua" end
    return version.chunks[path .. "/init.lua"] and path .. "/init.lua"
end

--- Gives a chunk an `_ENV` of its own, so that the closures of its earlier runs keep theirs.
---@param chunk function
---@param globals table
local function bind(chunk, globals)
    debug.upvaluejoin(chunk, 1, function() return globals end, 1)
end

---@param version Version
---@return fun(name: string): any
local function make_require(version)
    local loading = {}
    return function(name)
        if type(name) ~= "string" then error("`require` takes the name of a module", 2) end
        if version.loaded[name] then return version.loaded[name] end
        local run, file = version.globals.package.preload[name], nil
        if not run then
            file = find_module(version, name)
            if not file then
                error(("module '%s' not found: the pack has no %s.lua"):format(name, name:gsub("%.", "/")), 2)
            end
            run = version.chunks[file].run
            bind(run, version.globals)
        end
        if loading[name] then error(("module '%s' requires itself, through others or not"):format(name), 2) end
        loading[name] = true
        local _ <close> = setmetatable({}, { __close = function() loading[name] = nil end })
        version.loaded[name] = run(name, file) or version.loaded[name] or true
        return version.loaded[name]
    end
end

---@return Version
local function new_version()
    local globals, loaded = copy(standard_globals), copy(standard_modules)
    local version = { chunks = chunks, globals = globals, loaded = loaded }
    globals._G, loaded._G, loaded.volley = globals, globals, volley
    globals.package = { loaded = loaded, preload = {}, path = "?.lua;?/init.lua" }
    globals.require = make_require(version)
    return version
end

---@param version Version
local function run_main(version)
    version.game = version.globals.require("main")
    if type(version.game) ~= "table" or type(version.game.step) ~= "function" then
        error("main.lua must return a table that has a function `step`", 0)
    end
end

---@param seed integer
---@return table game
function program.start(seed)
    math.randomseed(seed)
    first_random = native.exchange_bytes(random_state)
    live = new_version()

    -- `load` takes its globals from here, and a traceback its names.
    local GLOBALS_INDEX = 2
    registry[GLOBALS_INDEX], registry._LOADED = live.globals, live.loaded
    run_main(live)
    return live.game
end

-- ---- Reloading ----

--- Runs the scripts again, apart from the match and with the random numbers that they first had.
---@return Version
function program.rehearse()
    local match_random = native.exchange_bytes(random_state, first_random)
    local version = new_version()
    run_main(version)

    -- The match may have required more since it began.
    for name in pairs(live.loaded) do
        if type(name) == "string" and find_module(version, name) then version.globals.require(name) end
    end
    native.exchange_bytes(random_state, match_random)
    return version
end

---@param old Version A rehearsal of the scripts that the match has run so far.
---@param new Version A rehearsal of those that replace them.
---@return table game
function program.reload(old, new)
    live.chunks = new.chunks
    live.game = native.run_file("reload.lua")(live, old, new)
    return live.game
end

-- ---- Saves ----

---@param data any
---@return string
function program.encode_save(data)
    return native.run_file("save.lua").encode(data)
end

---@param bytes string
---@return any
function program.decode_save(bytes)
    return native.run_file("save.lua").decode(bytes)
end

return program
