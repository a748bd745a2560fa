-- The format of a script's save: a line that names it, and then its data as a Lua expression.
-- Unlike JSON, that keeps integers apart from floats, and keys that are numbers.
local HEAD = "-- Volley's save of a Lua game, format 1\nreturn "
local DEPTH_MAX = 32

local save = {}

---@param value any
---@param parts string[] Gains the value's text.
---@param path any[] The keys that lead to the value.
local function write(value, parts, path)
    ---@param what string
    local function refuse(what)
        for index, key in ipairs(path) do path[index] = tostring(key) end
        error(("`save` must return plain data, but data.%s is %s"):format(table.concat(path, "."), what), 0)
    end
    local kind = type(value)
    if kind == "function" or kind == "thread" or kind == "userdata" then refuse("a " .. kind) end
    if kind ~= "table" then
        parts[#parts + 1] = ("%q"):format(value)
        return
    end
    if #path == DEPTH_MAX then refuse("nested too deeply, or holds itself") end
    parts[#parts + 1] = "{"
    for key, item in next, value do
        path[#path + 1] = key
        if type(key) == "table" then refuse("under a key that is a table") end
        parts[#parts + 1] = "["
        write(key, parts, path)
        parts[#parts + 1] = "]="
        write(item, parts, path)
        parts[#parts + 1] = ","
        path[#path] = nil
    end
    parts[#parts + 1] = "}"
end

---@param data any
---@return string
function save.encode(data)
    local parts = { HEAD }
    write(data, parts, {})
    return table.concat(parts)
end

---@param bytes string
---@return any
function save.decode(bytes)
    local chunk = bytes:sub(1, #HEAD) == HEAD and load(bytes, "=save", "t", {})
    if not chunk then error("the save is damaged, or a script's `save` did not write it", 0) end
    return chunk()
end

return save
