-- A partner for `volley bot` and for offline play. Whatever it changes is undone.
local world = require("world")

local bot = {}

--- Shoots at the nearest enemy, backs away from danger, and otherwise goes to help or to its post.
---@param player volley.Player
---@return volley.Input?
function bot.play(player)
    local ship = world.ships[player.seat]
    if not ship then return end
    local goal = { x = world.width * (0.2 + 0.2 * ship.seat), y = world.height * 0.7 }
    for _, other in pairs(world.ships) do
        if other.hearts == 0 then goal = other end
    end
    local dx, dy, distance = world.towards(ship, goal)
    local pull = math.min(0.6, distance / 60)
    local input = { move_x = pull * dx, move_y = pull * dy, held = { a = #world.enemies > 0 } }

    local function avoid(danger, range)
        local away_x, away_y, gap = world.towards(danger, ship)
        local push = math.max(0, 3 * (1 - gap / range))
        input.move_x, input.move_y = input.move_x + push * away_x, input.move_y + push * away_y
        return gap
    end
    local least = math.huge
    for _, enemy in ipairs(world.enemies) do
        local gap = avoid(enemy, 110)
        if gap < least then least, input.aim_x, input.aim_y = gap, world.towards(ship, enemy) end
    end
    local bullet, x, y = volley.patterns.hit(ship.x, ship.y, 45)
    if bullet then avoid({ x = x, y = y }, 45) end
    return input
end

--- In the shop, it leaves the coins to the people.
---@param player volley.Player
---@return string?
function bot.command(player)
    local ship = world.ships[player.seat]
    if ship and world.shop_ticks > 0 and not ship.is_ready and volley.tick % 30 == 0 then return "ready" end
end

return bot
