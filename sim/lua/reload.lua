-- Brings an edit into a running match, by a three-way merge.
--
-- The top level of the old scripts and of the new ones has each been run afresh, which gives the
-- values `old` and `new` of every global, top-level local and field. `live` is the match's value.
-- Where `old` and `new` agree the author has changed nothing, and the match keeps what it has. Where
-- they differ it takes `new`. A function always takes its new code, and keeps its variables.

---@type Native
local native = ...

--- A variable of the match, which is upvalue `index` of `owner`.
---@alias Variable { owner: function, index: integer, old: any, is_taken: boolean? }

--- The match's variables by file and name. Several closures of one function each have their own.
---@type table<string, Variable[]>
local variables = {}

--- For a function that has been replaced, or a table that has been merged: what stands for it now.
local replacements = {}

--- The new functions, by the bytecode of the old ones that they replace.
---@type table<string, function>
local redefinitions = {}

--- The ids of the new scripts' upvalues that have been merged, each with its `Variable` or false.
local merged_upvalues = {}

---@param value any
---@return boolean
local function is_script_function(value)
    return type(value) == "function" and debug.getinfo(value, "S").source:sub(1, 1) == "@"
end

--- Whether a variable still holds the function that the scripts gave it, and not another of theirs.
---@param live any
---@param old function
---@return boolean
local function is_same_definition(live, old)
    return is_script_function(live) and string.dump(live) == string.dump(old)
end

--- The function that a coroutine runs, also one from `coroutine.wrap`.
---@param value any
---@return function?
local function body_of(value)
    if type(value) == "function" and not is_script_function(value) then
        value = select(2, debug.getupvalue(value, 1))
    end
    local body = type(value) == "thread" and native.coroutine_body(value)
    return is_script_function(body) and body or nil
end

--- Iterates over the index, the name and the value of each upvalue.
---@param closure function
local function upvalues(closure)
    return function(_, index)
        local name, value = debug.getupvalue(closure, index + 1)
        if name then return index + 1, name, value end
    end, nil, 0
end

---@param closure function
---@param wanted string
---@return integer? index
---@return any value
local function find_upvalue(closure, wanted)
    for index, name, value in upvalues(closure) do
        if name == wanted then return index, value end
    end
end

---@param closure function
---@param name string
---@return string
local function variable_key(closure, name)
    return debug.getinfo(closure, "S").source .. " " .. name
end

--- Makes a test that is true only the first time that it is given a pair.
---@return fun(first: any, second: any): boolean
local function first_visits()
    local seen = {}
    return function(first, second)
        seen[first] = seen[first] or {}
        local is_first = not seen[first][second]
        seen[first][second] = true
        return is_first
    end
end

-- ---- Finding the match's variables ----

local is_first_listing = first_visits()

--- The same variables, by the id of the old scripts' upvalue.
---@type table<userdata, Variable>
local listed_upvalues = {}

--- Walks the match beside the old scripts, which have its shape.
---@param live any
---@param old any
local function list_variables(live, old)
    if rawequal(live, old) then return end
    if type(live) == "table" and type(old) == "table" then
        if not is_first_listing(old, live) then return end
        for key, value in next, old do list_variables(rawget(live, key), value) end
        list_variables(debug.getmetatable(live), debug.getmetatable(old))
        return
    end
    if not (is_script_function(old) and is_same_definition(live, old)) then
        live, old = body_of(live), body_of(old)
        if not (live and old) then return end
    end
    for old_index, name, old_value in upvalues(old) do
        local index, value = find_upvalue(live, name)
        local old_id, key = debug.upvalueid(old, old_index), variable_key(old, name)
        if index and not listed_upvalues[old_id] then
            listed_upvalues[old_id] = { owner = live, index = index, old = old_value }
            variables[key] = variables[key] or {}
            table.insert(variables[key], listed_upvalues[old_id])
            list_variables(value, old_value)
        end
    end
end

--- Takes the variable that an upvalue of a new function stands for: the one that the function's old
--- version had, or with `may_guess` the only one of that name. No two upvalues get the same one.
---@param new function
---@param name string
---@param old any
---@param may_guess boolean?
---@return Variable?
local function take_variable(new, name, old, may_guess)
    local old_index = is_script_function(old) and find_upvalue(old, name)
    local variable = old_index and listed_upvalues[debug.upvalueid(old, old_index)]
    local namesakes = variables[variable_key(new, name)] or {}
    if not variable and may_guess and #namesakes == 1 then variable = namesakes[1] end
    if not variable or variable.is_taken then return nil end
    variable.is_taken = true
    return variable
end

-- ---- Merging ----

local merge
local is_first_merge = first_visits()

--- Each has an old and a new function, whose variables are guessed once the certain ones are taken.
local undecided = {}

--- Makes a new function use the match's variables.
---@param old any
---@param new function
---@param may_guess boolean?
local function merge_upvalues(old, new, may_guess)
    for index, name, value in upvalues(new) do
        local id = debug.upvalueid(new, index)
        local is_first = merged_upvalues[id] == nil
        local variable = merged_upvalues[id] or is_first and take_variable(new, name, old, may_guess)
        if variable or may_guess then merged_upvalues[id] = variable or false end
        if variable then
            debug.upvaluejoin(new, index, variable.owner, variable.index)
            merged_upvalues[debug.upvalueid(new, index)] = false
        end
        if variable and is_first then
            local _, live = debug.getupvalue(new, index)
            debug.setupvalue(new, index, merge(live, variable.old, value))
        elseif is_first and not may_guess then
            table.insert(undecided, { old = old, new = new })
        elseif is_first then
            merge(nil, is_script_function(old) and select(2, find_upvalue(old, name)) or nil, value)
        end
    end
end

--- Two runs never make the same table or function, so an entry that has one as its key is left alone.
---@param key any
---@return boolean
local function is_comparable(key)
    local kind = type(key)
    return kind == "string" or kind == "number" or kind == "boolean"
end

---@param live table
---@param old table
---@param new table
local function merge_tables(live, old, new)
    if not is_first_merge(new, live) then return end
    replacements[new] = replacements[new] or live
    for key in next, old do
        if is_comparable(key) and rawget(new, key) == nil then rawset(live, key, nil) end
    end
    for key, value in next, new do
        if is_comparable(key) then rawset(live, key, merge(rawget(live, key), rawget(old, key), value)) end
    end
    debug.setmetatable(live, merge(debug.getmetatable(live), debug.getmetatable(old), debug.getmetatable(new)))
end

--- Returns the value that the match is to have.
---@param live any
---@param old any
---@param new any
---@return any
function merge(live, old, new)
    if rawequal(old, new) or old ~= old and new ~= new then return live end
    local is_same_kind = type(old) == type(new)
    if is_script_function(new) then
        merge_upvalues(old, new)
        if not is_script_function(old) then return new end
        redefinitions[string.dump(old)] = new
        if not is_same_definition(live, old) then return live end
        replacements[live] = new
    elseif type(new) == "table" and is_same_kind and type(live) == "table" then
        merge_tables(live, old, new)
        return live
    elseif type(new) == "table" then
        for _, value in next, is_first_merge(new, new) and new or {} do merge(nil, nil, value) end
        if is_same_kind then return live end
    elseif body_of(new) then
        merge_upvalues(body_of(old), body_of(new))
        if is_same_kind then return live end
    elseif is_same_kind and not is_comparable(new) and (type(new) ~= "function" or debug.getupvalue(new, 1)) then
        return live -- An iterator, a coroutine that has ended, or this version's `require`.
    end
    return new
end

-- ---- Replacing ----

--- The new code for a function that the match holds where the top level did not put it. One that
--- has variables of its own keeps its code.
---@param live function
---@return function?
local function find_redefinition(live)
    local new = redefinitions[string.dump(live)]
    if not new then return nil end
    for index, name in upvalues(new) do
        local live_index = find_upvalue(live, name)
        if live_index and debug.upvalueid(live, live_index) ~= debug.upvalueid(new, index) then return nil end
    end
    return new
end

--- Puts each value's replacement wherever the match holds that value. This keeps a list of what is
--- left to visit, since a match may hold a chain that is too long to recurse into.
---@param root table
local function replace_all(root)
    local seen, waiting = { [root] = true }, { root }
    ---@param value any
    ---@return any replacement
    local function visit(value)
        if value == nil or is_comparable(value) then return value end
        if not seen[value] and not replacements[value] and is_script_function(value) then
            replacements[value] = find_redefinition(value)
        end
        value = replacements[value] or value
        if not seen[value] then seen[value], waiting[#waiting + 1] = true, value end
        return value
    end
    while #waiting > 0 do
        local holder = table.remove(waiting)
        if type(holder) == "table" then
            for key, value in next, holder do
                visit(key)
                rawset(holder, key, visit(value))
            end
            debug.setmetatable(holder, visit(debug.getmetatable(holder)))
        else
            local closure = is_script_function(holder) and holder or body_of(holder) or function() end
            for index, _, value in upvalues(closure) do debug.setupvalue(closure, index, visit(value)) end
        end
    end
end

---@param live Version
---@param old Version
---@param new Version
---@return table game
return function(live, old, new)
    ---@param version Version
    ---@return table[]
    local function roots(version) return { version.globals, version.loaded, version.game } end
    local merged = roots(live)
    replacements[new.globals], replacements[new.globals.require] = live.globals, live.globals.require
    list_variables(merged, roots(old))
    merge(merged, roots(old), roots(new))
    for _, functions in ipairs(undecided) do merge_upvalues(functions.old, functions.new, true) end
    replace_all(merged)
    return merged[3]
end
