-- Compiles the pack's scripts, and runs them in an environment whose `require` reads the pack.

--- What interpreter.c gives this folder's Lua files.
---@class Native
---@field list_files fun(): table<string, integer>
---@field coroutine_body fun(thread: thread): function?
---@field exchange_bytes fun(userdata: userdata, bytes: string?): string
---@field run_file fun(name: string): any

---@type Native
local native = ...
local registry = debug.getregistry()
local random_state = select(2, debug.getupvalue(math.random, 1))

---@alias Chunks table<string, { id: integer, run: function }> By the file's name.

--- One run of main.lua.
---@class Version
---@field chunks Chunks
---@field globals table
---@field loaded table<string, any>
---@field required string[] The modules, in the order of their first `require`.
---@field failed table<string, boolean> The late modules that a dry run could not load.
---@field game table What main.lua returned.

---@type Chunks
local chunks = {}
---@type Version
local live
--- The state of `math.random` when main.lua first ran.
---@type string
local first_random

local program = {}
local find_mistake, print, randomseed = native.run_file("mistakes.lua"), print, math.randomseed

---@param value any
---@return any
local function deep_copy(value)
    if type(value) ~= "table" then return value end
    local result = {}
    for key, item in pairs(value) do result[key] = deep_copy(item) end
    return result
end

-- The match uses `libraries`. A dry run gets a copy of them as they were before any script ran.
local libraries = {}
for name, value in pairs(_G) do libraries[name] = value end
libraries._G, libraries.dofile, libraries.loadfile = nil, nil, nil
local unchanged_libraries = deep_copy(libraries)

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
        table.insert(version.required, name)
        local _ <close> = setmetatable({}, { __close = function() loading[name] = nil end })
        version.loaded[name] = run(name, file) or version.loaded[name] or true
        return version.loaded[name]
    end
end

---@param globals table
---@return Version
local function new_version(globals)
    local loaded = { _G = globals }
    for name, value in pairs(globals) do loaded[name] = type(value) == "table" and value or nil end
    local version = { chunks = chunks, globals = globals, loaded = loaded, required = {}, failed = {} }
    globals._G = globals
    globals.package = { loaded = loaded, preload = {}, path = "?.lua;?/init.lua" }
    globals.require = make_require(version)
    return version
end

--- Gives a version's tables to `load`, to tracebacks and to the methods of strings.
---@param version Version
local function make_current(version)
    local GLOBALS_INDEX = 2
    registry[GLOBALS_INDEX], registry._LOADED = version.globals, version.loaded
    getmetatable("").__index = version.loaded.string
end

---@param version Version
local function run_main(version)
    make_current(version)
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
    live = new_version(libraries)
    run_main(live)
    local mistake = find_mistake(live.game)
    if mistake then print(mistake) end
    return live.game
end

--- Raises what `start` has only printed.
function program.check()
    local mistake = find_mistake(live.game)
    if mistake then error(mistake, 0) end
end

program.reseed = randomseed

-- ---- Reloading ----

--- Runs the scripts again, apart from the match and with the random numbers that they first had.
---@param old? Version The dry run of the scripts that these replace.
---@return Version
function program.dry_run(old)
    local match_random = native.exchange_bytes(random_state, first_random)
    local version = new_version(deep_copy(unchanged_libraries))
    version.globals.volley.seats = volley.seats
    run_main(version)

    -- The match may have required more since it began, and such a module may need the match's state.
    -- So its failure counts only if its own file has been edited, or it did not fail before.
    for _, name in ipairs(live.required) do
        local file = find_module(version, name)
        local is_excused = not old or old.failed[name] and old.chunks[file] == chunks[file]
        if file and is_excused then
            version.failed[name] = not pcall(version.globals.require, name)
        elseif file then
            version.globals.require(name)
        end
    end
    make_current(live)
    native.exchange_bytes(random_state, match_random)
    return version
end

---@param old Version A dry run of the scripts that the match has run so far.
---@param new Version A dry run of those that replace them.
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
