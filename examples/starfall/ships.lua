-- The players' ships, and their shots. Change a number, save, and watch the match.
local world = require("world")

local GUNS = 1
local SPEED = 3.5
local SHOT_SPEED = 10
local RELOAD_TICKS = 10
local HEARTS = 3
local SAFE_TICKS = 120
local RESCUE_DISTANCE = 30
local COLORS = { 0x6FD3FF, 0xFFC46B, 0x8CF59A, 0xF59AE8 }

local ships = {}

---@param player volley.Player
function ships.add(player)
    ---@class Ship
    world.ships[player.seat] = {
        seat = player.seat,
        name = player.name,
        color = COLORS[player.seat],
        x = world.width * 0.2 * player.seat,
        y = world.height * 0.7,
        angle = -math.pi / 2,
        hearts = HEARTS + world.levels.hull,
        safe_ticks = SAFE_TICKS,
        reload_ticks = 0,
        shots_fired = 0,
        is_ready = false,
    }
end

--- A player who has dropped out is out of harm's way until they are back.
---@param ship Ship
function ships.is_flying(ship)
    return ship.hearts > 0 and volley.players[ship.seat].presence == "playing"
end

---@return boolean
function ships.are_all_down()
    for _, ship in pairs(world.ships) do
        if ship.hearts > 0 and volley.players[ship.seat].presence ~= "empty" then return false end
    end
    return volley.tick > SAFE_TICKS
end

function ships.repair_all()
    for _, ship in pairs(world.ships) do ship.hearts = HEARTS + world.levels.hull end
end

---@param ship Ship
function ships.hurt(ship)
    if ship.safe_ticks > 0 then return end
    ship.hearts, ship.safe_ticks = ship.hearts - 1, SAFE_TICKS
    world.add_effect("burst", ship.x, ship.y, ship.color, 30)
end

---@param ship Ship
local function fire(ship)
    local guns = GUNS + world.levels.guns
    for gun = 1, guns do
        local angle = ship.angle + (gun - (guns + 1) / 2) * 0.12
        table.insert(world.shots, {
            ship = ship, x = ship.x, y = ship.y, angle = angle,
            dx = SHOT_SPEED * math.cos(angle), dy = SHOT_SPEED * math.sin(angle),
        })
    end
    ship.reload_ticks = RELOAD_TICKS - 2 * world.levels.rate
    ship.shots_fired = ship.shots_fired + 1
end

---@param ship Ship
---@param player volley.Player
local function fly(ship, player)
    ship.x = math.max(10, math.min(world.width - 10, ship.x + SPEED * player.move_x))
    ship.y = math.max(10, math.min(world.height - 10, ship.y + SPEED * player.move_y))
    if player.aim_x ~= 0 or player.aim_y ~= 0 then
        ship.angle = math.atan(player.aim_y, player.aim_x)
    elseif player.move_x ~= 0 or player.move_y ~= 0 then
        ship.angle = math.atan(player.move_y, player.move_x)
    end
    ship.safe_ticks, ship.reload_ticks = ship.safe_ticks - 1, ship.reload_ticks - 1
    if player.held.a and ship.reload_ticks <= 0 and world.shop_ticks == 0 then fire(ship) end
    if volley.patterns.hit(ship.x, ship.y, 7) then ships.hurt(ship) end

    for _, other in pairs(world.ships) do
        local _, _, distance = world.towards(ship, other)
        if other ~= ship and other.hearts == 0 and distance < RESCUE_DISTANCE then other.hearts = 1 end
    end
end

---@param shot table
---@return boolean is_flying
local function move_shot(shot)
    shot.x, shot.y = shot.x + shot.dx, shot.y + shot.dy
    return not shot.is_spent and shot.x > 0 and shot.x < world.width and shot.y > 0 and shot.y < world.height
end

---@param players volley.Player[]
function ships.step(players)
    for seat, ship in pairs(world.ships) do
        if ships.is_flying(ship) then fly(ship, players[seat]) end
    end
    world.update_all(world.shots, move_shot)
end

return ships
