-- For a front end of the `lua` game: its input, and calls of a script's functions.
--
--     local rules = volley.load_game("lua")
--     for _, ship in ipairs(assert(volley.script.call(rules, session:game(), "list_ships"))) do ... end
--
-- Whatever a call changes is undone, so it cannot cause a desync.
local ffi = require("ffi")
local C = require((...):gsub("%.script$", "") .. ".c")

local BUTTONS = { "a", "b", "x", "y", "l", "r", "left", "right", "up", "down" }
local AXES = { "move_x", "move_y", "aim_x", "aim_y" }
local DEPTH_MAX = 16

local script = {}

-- ---- JSON, which is how data crosses ----

---@param value any
---@param depth integer
---@return string
local function encode(value, depth)
    local kind, parts = type(value), {}
    if kind == "nil" then return "null" end
    if kind == "boolean" then return tostring(value) end
    if kind == "number" then return ("%.17g"):format(value) end
    if kind == "string" then
        return '"' .. value:gsub('[%c"\\]', function(byte) return ("\\u%04X"):format(byte:byte()) end) .. '"'
    end
    if kind ~= "table" or depth > DEPTH_MAX then error("a script can be given only plain data", 0) end
    local count = 0
    for _ in pairs(value) do count = count + 1 end
    for index, item in ipairs(value) do parts[index] = encode(item, depth + 1) end
    if #parts == count then return "[" .. table.concat(parts, ",") .. "]" end
    parts = {}
    for key, item in pairs(value) do parts[#parts + 1] = encode(tostring(key), 0) .. ":" .. encode(item, depth + 1) end
    return "{" .. table.concat(parts, ",") .. "}"
end

--- Reads the game's own JSON, which has no white space, and escapes only single bytes as \u00XX.
---@param json string
---@param at integer
---@return any value
---@return integer after
local function decode(json, at)
    local first = json:sub(at, at)
    if first == '"' then
        local text, after = json:match('^"([^"]*)"()', at)
        return text:gsub("\\u00(%x%x)", function(digits) return string.char(tonumber(digits, 16)) end), after
    end
    if first ~= "[" and first ~= "{" then
        local word, after = json:match("^([^,%]}]+)()", at)
        if word == "null" then return nil, after end
        return tonumber(word) or word == "true", after
    end
    local items = {}
    if json:sub(at, at + 1) == "[]" then return items, at + 2 end
    repeat
        local key = #items + 1
        if first == "{" then key, at = decode(json, at + 1) end
        items[key], at = decode(json, at + 1)
    until json:sub(at, at) ~= ","
    return items, at + 1
end

-- ---- Calls ----

local failure, capacity = ffi.new("volley_error"), 4096
local buffer = ffi.new("char[?]", capacity)

--- Calls a function of the table that main.lua returns, and gives its first result.
---@param rules ffi.cdata* From `volley.load_game("lua")`.
---@param game ffi.cdata* From a session, a replay or a callback.
---@param name string
---@param ... any Plain data.
---@return any result
---@return string? message The script's error, with its traceback.
function script.call(rules, game, name, ...)
    local parts = {}
    for index = 1, select("#", ...) do parts[index] = encode((select(index, ...)), 1) end
    local size = tonumber(C.volley_script_call(rules, game, name, "[" .. table.concat(parts, ",") .. "]", buffer,
        capacity, failure))
    if size == 0 then return nil, ffi.string(failure.message) end
    if size < capacity then return (decode(ffi.string(buffer, size), 1)) end
    capacity = 2 * size
    buffer = ffi.new("char[?]", capacity)
    return script.call(rules, game, name, ...)
end

--- Fills the bytes that `on_input` is given.
---@param bytes ffi.cdata*
---@param input table As a script's `bot` returns it: `held`, `pressed`, `move_x` and so on.
function script.write_input(bytes, input)
    for word, field in ipairs({ "held", "pressed" }) do
        local bits = 0
        for index, name in ipairs(BUTTONS) do
            if input[field] and input[field][name] then bits = bits + 2 ^ (index - 1) end
        end
        bytes[2 * word - 2], bytes[2 * word - 1] = bits % 256, math.floor(bits / 256)
    end
    for index, name in ipairs(AXES) do
        bytes[3 + index] = math.floor(127 * math.max(-1, math.min(1, input[name] or 0)) + 0.5) % 256
    end
end

return script
