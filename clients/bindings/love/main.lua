-- Gems in LÖVE. The arrows move, P pauses, and Escape quits.
-- Usage: love . [HOST:PORT MATCH [SECONDS]]. With no server, a bot is the partner.
local ffi = require("ffi")
local volley = require("volley")

-- What gems.h declares.
ffi.cdef([[
typedef struct gems_picture {
    float player_x[2], player_y[2], gem_x[6], gem_y[6];
    uint32_t score[2], ticks_left;
} gems_picture;
const gems_picture *gems_view(const void *game);
]])
local BUTTONS = { left = 1, right = 2, up = 4, down = 8 }
local GEM_COUNT, TICKS_PER_SECOND = 6, 60

local COLOURS = { [0] = { 0.3, 0.8, 1 }, { 1, 0.7, 0.3 } }
local RING_SECONDS = 0.4

local rules, gems = volley.load_game("gems")
local session, announced
local rings = {}

local function read_keys(input)
    input[0] = 0
    for key, button in pairs(BUTTONS) do
        if love.keyboard.isDown(key) then input[0] = input[0] + button end
    end
end

-- An effect starts with the prediction, so that it has no lag.
local function show_event(event, certainty)
    if certainty ~= "predicted" then return end
    table.insert(rings, { x = event.x, y = event.y, seat = event.seat, age = 0 })
end

function love.load(arguments)
    local address, match, seconds = unpack(arguments)
    local options = {
        match = match,
        player = "LÖVE",
        settings = seconds and ('{"seconds": %d}'):format(seconds),
        on_input = read_keys,
        on_event = show_event,
    }
    if address then
        session = assert(volley.connect(rules, address, options))
    else
        options.on_other_input = function(input, tick, game, seat) rules.bot(game, seat, 1, tick, input) end
        session = assert(volley.offline(rules, options))
    end
end

function love.update(dt)
    session:update()
    for _, ring in ipairs(rings) do ring.age = ring.age + dt end
    while rings[1] and rings[1].age > RING_SECONDS do table.remove(rings, 1) end

    if session:phase() == "over" and not announced then
        local status = session:status()
        announced = true
        print(("%d gems; tick %d, hash %s"):format(status.result.team_score,
            status.confirmed_tick, volley.hex(status.confirmed_hash)))
        io.stdout:flush()
    end
end

local function draw_picture(picture)
    love.graphics.setColor(0.4, 1, 0.6)
    for gem = 0, GEM_COUNT - 1 do love.graphics.circle("fill", picture.gem_x[gem], picture.gem_y[gem], 8, 4) end
    for seat = 0, 1 do
        love.graphics.setColor(COLOURS[seat])
        love.graphics.circle("fill", picture.player_x[seat], picture.player_y[seat], 12)
        love.graphics.print(("%s  %d"):format(session:player_name(seat), picture.score[seat]), 10 + 520 * seat, 10)
    end
    for _, ring in ipairs(rings) do
        love.graphics.setColor(COLOURS[ring.seat])
        love.graphics.circle("line", ring.x, ring.y, 8 + 80 * ring.age)
    end
    love.graphics.setColor(1, 1, 1)
    love.graphics.printf(math.ceil(picture.ticks_left / TICKS_PER_SECOND), 0, 10, 640, "center")
end

function love.draw()
    love.graphics.clear(0.05, 0.06, 0.12)
    if session:game() then draw_picture(gems.gems_view(session:game())) end
    local phase = session:status().paused and "paused" or session:phase()
    if phase ~= "playing" then love.graphics.printf(phase .. "\n" .. session:text("message"), 0, 120, 640, "center") end
end

function love.keypressed(key)
    if key == "p" then session:pause(not session:status().paused) end
    if key == "escape" then love.event.quit() end
end

function love.quit()
    session:close()
end
