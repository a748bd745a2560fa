-- Looks into a game whose rules `volley build` made: calls its functions and reads its memory.
--
--     local sandbox = volley.sandbox(rules, session:game())
--     local count = sandbox:call("count_ships", sandbox.address)
--     local ships = sandbox:read(sandbox:call("list_ships", sandbox.address), "struct ship", count)
--
-- Nothing here can cause a desync: what a call or a write changes is undone when the session or the
-- replay next runs. The game's pointers are 32-bit addresses in its own memory. A call that Volley
-- refuses returns nil and a message.
local ffi = require("ffi")
local C = require((...):gsub("%.sandbox$", "") .. ".c")

local failure, result = ffi.new("volley_error"), ffi.new("volley_value")

---@class volley.Sandbox
---@field address integer What the rules' `create` returned, for functions that take the game.
---@field private rules ffi.cdata*
---@field private game ffi.cdata*
local Sandbox = {}
Sandbox.__index = Sandbox

---@param field "real"|"integer" Of the result.
---@param name string
---@private
function Sandbox:call_for(field, name, ...)
    local count = select("#", ...)
    local arguments = ffi.new("volley_value[?]", count)
    for index = 1, count do
        local value = select(index, ...)
        arguments[index - 1][type(value) == "number" and "real" or "integer"] = value
    end
    if not C.volley_sandbox_call(self.rules, self.game, name, arguments, count, result, failure) then
        return nil, ffi.string(failure.message)
    end
    return result[field]
end

--- Calls a function that the game marks VOLLEY_EXPORT. Refused if there is none, if it takes another
--- number of arguments, or if it traps.
---@param name string
---@param ... number|ffi.cdata* Numbers and addresses. Pass all of 64 bits as an `int64_t`.
---@return number? result One of 32 bits is taken to be signed.
---@return string? message
function Sandbox:call(name, ...)
    return self:call_for("real", name, ...)
end

--- The same, for a result that needs all of 64 bits.
---@param name string
---@param ... number|ffi.cdata*
---@return ffi.cdata*? result An `int64_t`.
---@return string? message
function Sandbox:call_int64(name, ...)
    return self:call_for("integer", name, ...)
end

--- Copies an array out of the game's memory. Refused if it does not all lie there.
---@param address integer
---@param element string The C type of one element, such as "float".
---@param count? integer 1 by default.
---@return ffi.cdata*? array It counts from 0.
---@return string? message
function Sandbox:read(address, element, count)
    local array = ffi.new(element .. "[?]", count or 1)
    if C.volley_sandbox_read(self.rules, self.game, address, array, ffi.sizeof(array), failure) then
        return array
    end
    return nil, ffi.string(failure.message)
end

--- Copies bytes into the game's memory, for a call to read. Refused if they do not all lie there.
---@param address integer
---@param bytes string
---@return true? written
---@return string? message
function Sandbox:write(address, bytes)
    if C.volley_sandbox_write(self.rules, self.game, address, bytes, #bytes, failure) then return true end
    return nil, ffi.string(failure.message)
end

--- Ask for one whenever you draw, since it is valid only as long as its game.
---@param rules ffi.cdata* From `volley.load_game`.
---@param game ffi.cdata* From a session, a replay or a callback.
---@return volley.Sandbox
return function(rules, game)
    if game == nil then error("there is no game yet", 2) end
    return setmetatable({ rules = rules, game = game, address = C.volley_sandbox_address(rules, game) }, Sandbox)
end
