-- Finds what main.lua's table has by mistake. Any name may be a function for a front end, so these
-- refuse no pack: `volley check` fails on them, and each match prints them.
local CALLBACKS = { "bot", "bot_command", "command", "configure", "draw", "join", "load", "position", "save" }
local LONG_NAME_LETTERS = 7

---@param name string
---@return string
local function sorted_letters(name)
    local letters = { name:lower():byte(1, -1) }
    table.sort(letters)
    return string.char(table.unpack(letters))
end

--- A name with its letters swapped is a typo, and so is a long one with a letter missing or wrong.
---@param name string
---@param callback string
---@return boolean
local function is_typo_of(name, callback)
    if #name > #callback then return false end
    for at = 1, #callback >= LONG_NAME_LETTERS and #callback or 0 do
        if name:find("^" .. callback:sub(1, at - 1) .. ".?" .. callback:sub(at + 1) .. "$") then return true end
    end
    return sorted_letters(name) == sorted_letters(callback)
end

---@param game table
---@return string? mistake
return function(game)
    for name, value in pairs(game) do
        for _, callback in ipairs(type(name) == "string" and type(value) == "function" and CALLBACKS or {}) do
            if rawget(game, callback) == nil and is_typo_of(name, callback) then
                return ("main.lua: Volley never calls `%s`; did you mean `%s`?"):format(name, callback)
            end
        end
    end
    if rawget(game, "save") and not rawget(game, "load") then
        return "main.lua: the table has `save` and no `load`, so no match can continue a save"
    end
end
