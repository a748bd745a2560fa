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
local function play_match()
    while true do
        if not world.is_cleared then play_wave() end
        world.is_cleared = true
        if world.wave >= last_wave then return volley.finish("victory") end
        shop.open()
        while shop.is_open() do wait(1) end
        world.wave, world.is_cleared = world.wave + 1, false
    end
end

local director = coroutine.create(play_match)

-- An error ends a coroutine. Once you have saved the fix, a new one plays the wave again.
local function resume_match()
    if coroutine.status(director) == "dead" then director = coroutine.create(play_match) end
    local is_good, message = coroutine.resume(director)
    if not is_good then error(debug.traceback(director, message), 0) end
end

--- Takes the settings that a backend gives a match, or returns why not.
---@param settings table
---@return string?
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
    resume_match()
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
---@param seat integer
---@return number? x, number? y
function game.position(seat)
    local ship = world.ships[seat]
    if ship and ships.is_flying(ship) then return ship.x, ship.y end
end

local SAVED = { "wave", "is_cleared", "coins", "levels", "scores" }

--- A save is plain data, so it still loads after the scripts have changed.
---@return table
function game.save()
    local saved = {}
    for _, key in ipairs(SAVED) do saved[key] = world[key] end
    return saved
end

--- The players then join anew, at the start of the wave or in the shop.
---@param saved table
---@return string?
function game.load(saved)
    if saved.wave + (saved.is_cleared and 1 or 0) > last_wave then return "that game has been won" end
    for _, key in ipairs(SAVED) do world[key] = saved[key] end
    for seat, score in pairs(world.scores) do volley.set_score(score, seat) end
end

game.bot, game.bot_command = bot.play, bot.command

return game
