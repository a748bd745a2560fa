-- The shop between waves. It closes when everyone is ready, or when its time is up.
local ships = require("ships")
local world = require("world")

local OPEN_TICKS = 20 * 60
local LEVEL_MAX = 3

local shop = {
    items = {
        { key = "guns", title = "ANOTHER GUN", shape = "dart", price = 8 },
        { key = "rate", title = "FASTER FIRE", shape = "star", price = 6 },
        { key = "hull", title = "THICKER HULL", shape = "diamond", price = 4 },
    },
}

function shop.open()
    world.shop_ticks = OPEN_TICKS
    ships.repair_all()
    for _, ship in pairs(world.ships) do ship.is_ready = false end
end

--- Counts the time down, so call it once a tick.
function shop.is_open()
    local is_waiting = false
    for _, ship in pairs(world.ships) do
        is_waiting = is_waiting or ships.is_flying(ship) and not ship.is_ready
    end
    world.shop_ticks = is_waiting and world.shop_ticks - 1 or 0
    return world.shop_ticks > 0
end

---@param item table
---@return integer? price Nothing, if it is sold out.
function shop.price_of(item)
    local level = world.levels[item.key]
    return level < LEVEL_MAX and item.price * (level + 1) or nil
end

---@param item table
---@return boolean
function shop.can_buy(item)
    return world.shop_ticks > 0 and world.coins >= (shop.price_of(item) or math.huge)
end

--- Two players may ask for the last coins at once, so the rules decide, and not the client.
---@param ship Ship
---@param number integer
function shop.buy(ship, number)
    local item = shop.items[number]
    if not item or not shop.can_buy(item) then return end
    world.coins = world.coins - shop.price_of(item)
    world.levels[item.key] = world.levels[item.key] + 1
    ships.repair_all()
    world.add_effect("ping", ship.x, ship.y, 0xFFE9A8)
end

return shop
