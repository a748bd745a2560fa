-- The enemies, which every ship can shoot. The boss's moves and bullets are in boss.bs.
local ships = require("ships")
local world = require("world")

local patterns = volley.patterns

local KINDS = {
    drone = { shape = "drone", color = 0xFF5C7A, radius = 12, health = 1, speed = 1.1, coins = 1 },
    fighter = { shape = "fighter", color = 0xC58CFF, radius = 14, health = 2, speed = 1.9, coins = 2 },
    carrier = { shape = "carrier", color = 0x5CFFC8, radius = 26, health = 14, speed = 0.6, coins = 6 },
    boss = { shape = "core", color = 0xFF9A4D, radius = 44, health = 400, coins = 50, pattern = "boss" },
}

local enemies = {}
local targets = {} ---@type Ship[] Those that are flying in this tick.

---@param name string One of KINDS.
function enemies.spawn(name)
    local kind, side = KINDS[name], math.random() * 2 * math.pi
    ---@class Enemy
    local enemy = {
        kind = kind,
        health = kind.health,
        x = world.width * (0.5 + 0.7 * math.cos(side)),
        y = world.height * (0.5 + 0.7 * math.sin(side)),
        angle = 0,
        hit_tick = 0,
    }
    if kind.pattern then enemy.actor = patterns.spawn(kind.pattern, world.width / 2, -40) end
    table.insert(world.enemies, enemy)
end

--- Flies at the nearest ship, and hurts any that it touches.
---@param enemy Enemy
local function hunt(enemy)
    local nearest, least = nil, math.huge
    for index = 1, #targets do
        local ship = targets[index]
        local distance = (ship.x - enemy.x) ^ 2 + (ship.y - enemy.y) ^ 2
        if distance < least then nearest, least = ship, distance end
    end
    if not nearest then return end
    local dx, dy, distance = world.towards(enemy, nearest)
    if distance < enemy.kind.radius + 6 then ships.hurt(nearest) end
    if enemy.actor then return end
    enemy.x, enemy.y = enemy.x + dx * enemy.kind.speed, enemy.y + dy * enemy.kind.speed
    enemy.angle = math.atan(dy, dx)
end

---@param enemy Enemy
---@param ship Ship
local function destroy(enemy, ship)
    world.coins = world.coins + enemy.kind.coins
    world.scores[ship.seat] = world.scores[ship.seat] + 100 * enemy.kind.coins
    volley.set_score(world.scores[ship.seat], ship.seat)
    world.add_effect("burst", enemy.x, enemy.y, enemy.kind.color, enemy.kind.radius)
    if enemy.actor then patterns.kill(enemy.actor) end
end

---@param enemy Enemy
---@return boolean is_alive
local function update(enemy)
    if enemy.actor then
        enemy.x, enemy.y = patterns.position(enemy.actor)
        enemy.angle = enemy.angle + 0.02
        patterns.set_input("health", enemy.health / enemy.kind.health)
    end
    hunt(enemy)

    local x, y, reach, shots = enemy.x, enemy.y, (enemy.kind.radius + 4) ^ 2, world.shots
    for index = 1, #shots do
        local shot = shots[index]
        if (shot.x - x) ^ 2 + (shot.y - y) ^ 2 < reach and not shot.is_spent then
            shot.is_spent, enemy.health, enemy.hit_tick = true, enemy.health - 1, volley.tick
            if enemy.health <= 0 then
                destroy(enemy, shot.ship)
                return false
            end
        end
    end
    return true
end

function enemies.step()
    targets = {}
    for _, ship in pairs(world.ships) do
        if ships.is_flying(ship) then table.insert(targets, ship) end
    end
    world.update_all(world.enemies, update)
end

return enemies
