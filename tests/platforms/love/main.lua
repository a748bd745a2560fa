-- Checks of the LÖVE binding, from the top of the tree. Usage: love FOLDER CHECK [ARGUMENT]
package.path = "clients/bindings/love/?.lua;clients/bindings/love/?/init.lua"
local ffi = require("ffi")
local volley = require("volley")
local rules = volley.load_game("gems")
local checks = {}

local function raises(pattern, action, ...)
    local succeeded, raised = pcall(action, ...)
    assert(not succeeded and tostring(raised):find(pattern), "expected " .. pattern .. ", got " .. tostring(raised))
end

local function run_to(session, tick)
    while session:status().confirmed_tick < tick do
        assert(session:status().phase < 4, session:text("message"))
        for _ = 1, 100 do session:update() end -- Often enough for the compiler to take an interest.
        love.timer.sleep(0.005)
    end
end

local function play_bot(input, tick, game, seat)
    rules.bot(game, seat, 1, tick, input)
end

-- A field's size is that of its own declaration, put alone in a struct.
function checks.layouts()
    local source = io.open("clients/bindings/love/volley/c.lua"):read("*a")
    for name, body in source:gmatch("typedef struct ([%w_]+) (%b{})") do
        print(name .. " size " .. ffi.sizeof(name))
        for declaration in body:sub(2, -2):gmatch("%s*([^;]+);") do
            local function list(field, alone)
                local size = ffi.sizeof("struct {" .. alone .. ";}")
                print(("%s %s %d %d"):format(name, field, ffi.offsetof(name, field), size))
            end
            local pointer = declaration:match("%(%*([%w_]+)%)")
            local base, declarators = declaration:gsub("^const ", ""):match("([%w_]+) (.*)")
            if pointer then list(pointer, declaration) end
            for declarator in (pointer and "" or declarators):gmatch("[^, ]+") do
                list(declarator:match("[%w_]+"), base .. " " .. declarator)
            end
        end
    end
    for twin, names in pairs({ phase = volley.PHASES, presence = volley.PRESENCES,
        outcome = volley.OUTCOMES, certainty = volley.CERTAINTIES }) do
        for value = 0, #names do print(("volley_%s %s %d"):format(twin, names[value], value)) end
    end
    for name in source:gmatch("(volley_[%w_]+)%(") do assert(require("volley.c")[name]) end
end

-- The module links Lua 5.4, whose functions have the same names as LuaJIT's.
function checks.isolation(path)
    ffi.cdef("uint32_t scripted_value(const void *game);")
    local scripted, library = volley.load_game(path)
    io.open(path, "w"):close()
    local session = assert(volley.offline(scripted, {}))
    run_to(session, 3)
    assert(library.scripted_value(session:game()) == 7 * session:status().tick)
    session:close()
    raises("libabsent.so", volley.load_game, "absent")
end

function checks.errors()
    raises("holds a NUL", volley.offline, rules, { player = "a\0b" })
    raises("too large for a Lua number", volley.offline, rules, { seed = 76561198012345677 })
    raises("not a whole number", volley.offline, rules, { give_up_ms = -1 })
    raises("not a whole number", volley.offline, rules, { window_ticks = 1.5 })
    local exact = assert(volley.offline(rules, { seed = 76561198012345677ULL }))
    assert(("%d"):format(exact:status().seed) == "76561198012345677")
    exact:close()

    local session, failing, misuse
    local options = { seed = 1, settings = '{"seconds": 600}' }
    local names = { "on_input", "on_other_input", "on_event", "on_stepped", "on_confirmed" }
    for _, name in ipairs(names) do
        options[name] = function(...)
            if name == "on_other_input" then play_bot(...) end
            if failing == name then error("fault in " .. name) end
            if misuse then misuse(session, 1) end
        end
    end
    session = assert(volley.offline(rules, options))
    run_to(session, 10)
    for _, name in ipairs(names) do
        local before = session:status().confirmed_tick
        failing = name
        raises("fault in " .. name .. ".*traceback", run_to, session, math.huge)
        assert(session:status().confirmed_tick > before)
    end
    failing = nil
    for _, method in ipairs({ "update", "close", "pause" }) do
        misuse = session[method]
        raises("may only read", run_to, session, math.huge)
    end
    misuse = coroutine.yield
    raises("yield", coroutine.wrap(run_to), session, math.huge)
    misuse = nil
    run_to(session, session:status().confirmed_tick + 2)
    session:close()
    session:close()
    raises("closed", session.update, session)

    raises("no option 'macth'", volley.connect, rules, "127.0.0.1:1", { macth = "m" })
    assert(select(2, volley.connect(rules, "é", { match = "m" })):find("'é'"))
    assert(select(2, volley.offline(rules, { settings = '{"minutes": 1}' })):find("minutes"))

    -- More sessions than LuaJIT has room for callbacks.
    for _ = 1, 1200 do assert(volley.offline(rules, { on_input = play_bot })):close() end
end

function checks.packs(folder)
    ffi.cdef("const volley_rules *volley_shooter_rules(void);")
    local session = assert(volley.offline(require("volley.c").volley_shooter_rules(),
        { pack = folder, seed = 7, player = "Zoë" }))
    run_to(session, 3)
    assert(session:text("pack") == folder:match("[^/]*$"))
    assert(session:status().seed == 7 and session:player_name(0) == "Zoë")
    assert(session:fraction() <= 1)
    session:pause(true)
    while not session:status().paused do session:update() end
end

function checks.scripts(folder)
    local lua = volley.load_game("lua")
    local session = assert(volley.offline(lua, { pack = folder, on_input = function(input)
        volley.script.write_input(input, { held = { down = true }, aim_x = -1 })
    end }))
    run_to(session, 3)
    local long = ('é"\n'):rep(2000)
    local answer = assert(volley.script.call(lua, session:game(), "echo", { list = { 1.5, false, {} }, long = long }))
    assert(answer.held.down and not answer.held.a and answer.aim_x == -1 and answer.given.long == long)
    assert(answer.given.list[1] == 1.5 and answer.given.list[2] == false and #answer.given.list[3] == 0)
    raises("main.lua:1: no", assert, volley.script.call(lua, session:game(), "fail"))
end

function checks.forget(addresses)
    local seen = setmetatable({}, { __mode = "v" })
    local function play()
        local list = { addresses:match("(%S+) (%S+)") }
        local session = assert(volley.connect(rules, list, { match = "forgotten", on_event = print }))
        run_to(session, 10)
        assert(#session:ticket() == 16 and not session:log_hashes("/nonexistent/log"))
        seen[1] = session
    end
    coroutine.wrap(play)()
    for _ = 1, 3 do collectgarbage() end
    assert(seen[1] == nil)
end

function checks.replays(path)
    assert(not volley.replay(rules, "abc"))
    local taken, failing = 0, false
    local replay = assert(volley.replay(rules, io.open(path, "rb"):read("*a"), function()
        taken = taken + 1
        assert(not failing, "fault in a replay")
    end))
    while replay:step() do assert(replay:game() ~= nil) end
    assert(replay:status().tick == replay:status().tick_count and replay:status().result.team_score == taken)
    print(("%s %s %s %d"):format(replay:text("match"), replay:player_name(0), replay:text("settings"), taken))

    assert(not replay:seek(2 ^ 31 - 1) and replay:seek(0))
    failing = true
    raises("fault in a replay", function() while replay:step() do end end)
    replay:close()
end

function checks.sandboxes(path, address)
    local hazards = assert(volley.load_game(path))
    local function tamper(game)
        local sandbox = volley.sandbox(hazards, game)
        local fields = sandbox:call("hazards_tamper", sandbox.address, 4e9)
        assert(sandbox:read(fields, "uint32_t", 2)[1] == 4e9)
        assert(sandbox:write(fields, "c") and sandbox:read(fields, "uint8_t")[0] == 99)
    end
    local session = assert(volley.connect(hazards, address, {
        match = "m",
        player = "Zoë",
        on_stepped = tamper,
        on_print = print,
        on_input = function(input, tick, game)
            tamper(game)
            input[0] = tick
        end,
    }))
    while session:phase() ~= "over" do
        assert(session:phase() ~= "failed", session:text("message"))
        session:update()
        if session:game() then tamper(session:game()) end
        love.timer.sleep(0.005)
    end
    assert(session:status().rollbacks > 0)

    local sandbox = volley.sandbox(hazards, session:game())
    assert(sandbox:call("hazards_multiply", 3, 0.5) == 1.5)
    local large = ffi.new("int64_t", 2 ^ 62) + 1
    assert(sandbox:call_int64("hazards_negate", large) == -large)
    assert(ffi.string(sandbox:read(sandbox:call("hazards_player", 0), "char", 64)) == "Zoë")
    raises("nonesuch", assert, sandbox:call("nonesuch"))
    raises("loop_forever", assert, sandbox:call("hazards_hang"))
    raises("memory", assert, sandbox:read(2 ^ 31, "char"))
    print(volley.hex(session:status().confirmed_hash))
    session:close()
end

local function run_to_end(session)
    while session:status().phase < 4 do
        session:update()
        love.timer.sleep(0.005)
    end
end

function checks.couches(path, address, shipped, cache)
    local shop = volley.load_game(path)
    raises("'create' or 'join'", volley.connect, shop, address, { intent = "watch" })
    raises("list of tables", volley.connect, shop, address, { guests = { player = "Bo" } })
    raises("a guest has no 'name'", volley.connect, shop, address, { guests = { { name = "Bo" } } })
    raises("holds a NUL", volley.connect, shop, address, { guests = { { player = "a\0b" } } })
    local absent = assert(volley.connect(shop, address, { match = "m", intent = "join" }))
    run_to_end(absent)
    assert(absent:text("refusal") == "no_match" and shop.seats == 4)

    local session
    local has_sent = {}
    session = assert(volley.connect(shop, address, {
        match = "m", intent = "create", seats = 4, min_players = 4, seat = 3, settings = '{"steps": 300}',
        guests = { { player = "Zoë", player_data = '{"hero": 1}' }, { player = "Cy" } },
        player = "Ada", pack_folder = shipped, cache_folder = cache,
        on_input = function(_, _, _, seat)
            if has_sent[seat] then return end
            raises("1,024", assert, session:command(("x"):rep(1025)))
            raises("seat", assert, session:command("x", 2))
            assert(session:command("épée") and session:command("\0\255") and session:status().pending_commands >= 2)
            has_sent[seat] = true
        end,
        on_other_input = function(input, tick, game, seat)
            shop.bot(game, seat, 1, tick, input)
            local command = not has_sent[seat] and volley.bot_command(shop, game, seat, 1, tick)
            if command then has_sent[seat] = assert(session:command(command, seat)) end
        end,
    }))
    raises("not being played", assert, session:command("early"))
    raises("a seat is from 0 to 3", session.command, session, "x", 0.5)
    run_to_end(session)

    local status = session:status()
    assert(status.seats == 4 and status.guest_count == 2 and status.guest_seats[0] == 0 and status.guest_seats[1] == 1)
    assert(session:player_name(0) == "Zoë" and session:player_name(3) == "Ada" and status.pending_commands == 0)
    assert(status.result.score[0] == 1 and status.result.score[1] == 1 and status.result.score[3] == 2)
    assert(status.download_bytes == 200000 and status.downloaded_bytes == 200000)
    assert(volley.bot_command(rules, nil, 0, 1, 20) == nil) -- Gems has none.
    raises("offline", assert, session:save())
    print(volley.hex(status.confirmed_hash))
    session:close()
end

function checks.saves(path, replay_path, pack)
    local shop = volley.load_game(path)
    local replay = assert(volley.replay(shop, io.open(replay_path, "rb"):read("*a")))
    assert(replay:status().seats == 4 and replay:status().continues == 0 and replay:player_name(3) == "Ada")
    assert(replay:seek(260))
    local first = assert(volley.offline(shop, { save = assert(replay:save()), pack = pack }))
    run_to(first, 3)
    local second = assert(volley.offline(shop, { save = assert(first:save()), pack = pack }))
    run_to_end(second)
    assert(second:status().seats == 4 and second:status().result.team_score == 300)
    assert(260 + first:status().tick + second:status().tick == 300)
    raises("save", assert, volley.offline(shop, { save = "" }))
end

function love.run()
    local arguments = love.arg.parseGameArguments(arg)
    local succeeded, raised = xpcall(checks[arguments[1]], debug.traceback, unpack(arguments, 2))
    if not succeeded then io.stderr:write(raised, "\n") end
    return function() return succeeded and 0 or 1 end
end
