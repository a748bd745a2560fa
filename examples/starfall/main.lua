-- Starfall: hold off the waves together, shop between them, and beat the boss.
-- Volley calls the functions of this table. All else is ordinary Lua, and all of it rolls back.
local bot = require("bot")
local enemies = require("enemies")
local ships = require("ships")
local shop = require("shop")
local world = require("world")

local WAVES = {
    { drone = 12 },
    { drone = 16, fighter = 6 },
    { drone = 20, fighter = 10, carrier = 3 },
    { boss = 1 },
}

local game = { width = world.width, height = world.height, draw = require("draw") }
local last_wave = #WAVES

---@param ticks integer
local function wait(ticks)
    for _ = 1, ticks do coroutine.yield() end
end

local function play_wave()
    world.announce(WAVES[world.wave].boss and "WARNING" or "WAVE " .. world.wave)
    wait(60)
    for kind, count in pairs(WAVES[world.wave]) do
        for _ = 1, count do
            enemies.spawn(kind)
            wait(15)
        end
    end
    while #world.enemies > 0 do wait(1) end
    wait(45)
end

-- The whole match, from top to bottom. Each `wait` lets ticks pass.
local play_match = coroutine.wrap(function()
    play_wave()
    while world.wave < last_wave do
        world.wave = world.wave + 1
        shop.open()
        while shop.is_open() do wait(1) end
        play_wave()
    end
    volley.finish("victory")
    wait(math.maxinteger)
end)

--- Takes the settings that a backend gives a match, or returns why not.
function game.configure(settings)
    for key, value in pairs(settings) do
        if key ~= "waves" then return "there is no setting " .. key end
        if not WAVES[value] then return "waves must be from 1 to " .. #WAVES end
        last_wave = value
    end
end

game.join = ships.add

--- Runs 60 times a second.
---@param players volley.Player[]
function game.step(players)
    play_match()
    ships.step(players)
    enemies.step()
    world.age_effects()
    if ships.are_all_down() then volley.finish("defeat") end
    volley.set_stat("wave", world.wave)
end

--- Runs what `draw` has sent. Unlike an input, a command is never lost or repeated.
---@param player volley.Player
---@param text string
function game.command(player, text)
    local ship = world.ships[player.seat]
    local item = text:match("^buy (%d)$")
    local x, y = text:match("^ping (%-?%d%d?%d?) (%-?%d%d?%d?)$")
    if item then shop.buy(ship, tonumber(item)) end
    if x then world.add_effect("ping", tonumber(x), tonumber(y), ship.color) end
    if text == "ready" then ship.is_ready = true end
end

--- Patterns aim here, and clients use it to smooth corrections over.
function game.position(seat)
    local ship = world.ships[seat]
    if ship and ships.is_flying(ship) then return ship.x, ship.y end
end

-- A save is plain data, so it still loads after the scripts have changed.
function game.save()
    return { wave = world.wave, coins = world.coins, levels = world.levels }
end

function game.load(saved)
    world.wave, world.coins, world.levels = math.min(saved.wave, last_wave), saved.coins, saved.levels
end

game.bot, game.bot_command = bot.play, bot.command

return game
