-- Swarm, a pack for the `lua` game: eight turrets, each a coroutine, keep about 400 shots in the air.
-- It leans on all that must roll back: closures, `pairs`, `pcall`, `math.random` and the collector.
local SIZE, TURRETS = 128, 8
local SHOT_STOPPED_EVENT = 1

local match_ticks = 3600
local ships = { { x = 40, y = 64, score = 0 }, { x = 88, y = 64, score = 0 } }
local totals = { errors_caught = 0, waves = 0 }
local shots, next_shot_id = {}, 0

-- The keys are coroutines, so the order of `pairs` depends on their addresses.
local turrets = {}

local function wait(ticks)
    for _ = 1, ticks do coroutine.yield() end
end

local function fire(x, y, angle, speed)
    next_shot_id = next_shot_id + 1
    shots[#shots + 1] = {
        id = next_shot_id, x = x, y = y, dx = speed * math.cos(angle), dy = speed * math.sin(angle),
    }
end

local patterns = {
    function(x, y)
        for spoke = 1, 16 do fire(x, y, spoke * math.pi / 8, 0.7) end
        wait(24)
    end,
    function(x, y)
        local target = ships[math.random(#ships)]
        for _ = 1, 8 do
            fire(x, y, math.atan(target.y - y, target.x - x), 0.6 + math.random() ^ 2)
            wait(2)
        end
    end,
    -- This pattern yields inside its `pcall`, and then fails.
    function(x, y)
        for turn = 1, 10 do
            fire(x, y, math.exp(turn / 4), 0.8)
            wait(1)
        end
        error({ reason = ("jammed at %.1f, %.1f"):format(x, y) })
    end,
}

local function run_turret(x, y)
    for _ = 1, math.random(3, 9) do
        local finished, fault = pcall(patterns[math.random(#patterns)], x, y)
        if not finished and fault.reason:match("^jammed") then
            totals.errors_caught = totals.errors_caught + 1
        end
    end
end

local function add_turret()
    totals.waves = totals.waves + 1
    turrets[coroutine.create(run_turret)] = { math.random() * SIZE, math.random() * SIZE }
end

local function run_turrets()
    local finished = {}
    for turret, place in pairs(turrets) do
        assert(coroutine.resume(turret, table.unpack(place)))
        if coroutine.status(turret) == "dead" then finished[#finished + 1] = turret end
    end
    for _, turret in ipairs(finished) do
        turrets[turret] = nil
        add_turret()
    end
end

local function move_ship(ship, player)
    ship.shielded = player.held.a
    ship.x = (ship.x + player.move_x) % SIZE
    ship.y = (ship.y + player.move_y) % SIZE
end

local function is_stopped(shot)
    for seat, ship in ipairs(ships) do
        if ship.shielded and (ship.x - shot.x) ^ 2 + (ship.y - shot.y) ^ 2 < 25 then
            ship.score = ship.score + 1
            volley.set_score(ship.score, seat)
            volley.emit(SHOT_STOPPED_EVENT, shot.id, seat)
            return true
        end
    end
    return false
end

local function move_shots()
    local flying = {}
    for _, shot in ipairs(shots) do
        local x, y = shot.x + shot.dx, shot.y + shot.dy
        shot.x, shot.y = x, y
        if x > 0 and x < SIZE and y > 0 and y < SIZE and not is_stopped(shot) then
            flying[#flying + 1] = shot
        end
    end
    shots = flying
end

for _ = 1, TURRETS do add_turret() end

return {
    configure = function(settings) match_ticks = settings.ticks end,
    step = function(players)
        for seat, ship in ipairs(ships) do move_ship(ship, players[seat]) end
        run_turrets()
        move_shots()
        for name, total in pairs(totals) do volley.set_stat(name, total) end
        if volley.tick >= match_ticks then volley.finish("victory") end
    end,
    position = function(seat)
        if ships[seat] then return ships[seat].x, ships[seat].y end
    end,
}
