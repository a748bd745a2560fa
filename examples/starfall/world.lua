-- The state that the other files share.
local EFFECT_TICKS = { burst = 30, ping = 90 }

---@alias Point { x: number, y: number }

local world = {
    width = 800,
    height = 560,
    wave = 1,
    is_cleared = false, -- The wave is over, and the shop comes next.
    scores = { 0, 0, 0, 0 }, -- By seat.
    coins = 0, -- The team shares them, and what they buy.
    levels = { guns = 0, rate = 0, hull = 0 },
    shop_ticks = 0,
    banner = { text = "", tick = 0 },
    ships = {}, ---@type table<integer, Ship> By seat.
    enemies = {}, ---@type Enemy[]
    shots = {},
    effects = {},
    effect_count = 0,
}

--- Keeps the items of a list for which `update` returns true.
---@generic T
---@param list T[]
---@param update fun(item: T): boolean
function world.update_all(list, update)
    local kept, count = 0, #list
    for index = 1, count do
        local item = list[index]
        if update(item) then
            kept = kept + 1
            list[kept] = item
        end
    end
    for index = count, kept + 1, -1 do list[index] = nil end
end

--- The direction from one thing to another, and their distance.
---@param from Point
---@param to Point
---@return number dx, number dy, number distance
function world.towards(from, to)
    local dx, dy = to.x - from.x, to.y - from.y
    local distance = math.sqrt(dx * dx + dy * dy) + 1e-9
    return dx / distance, dy / distance, distance
end

---@param text string
function world.announce(text)
    world.banner = { text = text, tick = volley.tick }
end

---@param kind "burst"|"ping"
---@param x number
---@param y number
---@param color integer
---@param size? number
function world.add_effect(kind, x, y, color, size)
    world.effect_count = world.effect_count + 1
    table.insert(world.effects, {
        id = world.effect_count, kind = kind, x = x, y = y, color = color, size = size,
        age = 0, life = EFFECT_TICKS[kind],
    })
end

function world.age_effects()
    world.update_all(world.effects, function(effect)
        effect.age = effect.age + 1
        return effect.age < effect.life
    end)
end

return world
