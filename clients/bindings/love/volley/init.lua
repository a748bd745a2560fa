-- Volley's client for LÖVE, through LuaJIT's FFI.
--
--     local rules, gems = volley.load_game("gems")
--     local session = assert(volley.connect(rules, "localhost:7777", {
--         match = "friday",
--         on_input = function(input) input[0] = love.keyboard.isDown("left") and 1 or 0 end,
--     }))
--     function love.update() session:update() end
--     function love.draw() if session:game() then draw(gems.gems_view(session:game())) end end
--
-- Seats, and the arrays of C, count from 0. A call that Volley refuses returns nil and a message.
-- Callbacks run inside `update`, `step` and `close`, and may only read their session and send
-- commands. If one raises an error, the call finishes its work and then raises that error.
local bit = require("bit")
local ffi = require("ffi")
local C = require((...):gsub("%.init$", "") .. ".c")

local volley = {
    SPECTATOR = -1,
    ANY_SEAT = -2,
    DELAY_AUTO = -1,
    SEATS_MAX = 4,
    COMMAND_MAX = 1024,

    -- The names of the numbers in a status.
    PHASES = { [0] = "connecting", "waiting", "playing", "reconnecting", "over", "left", "failed" },
    PRESENCES = { [0] = "empty", "playing", "away" },
    OUTCOMES = { [0] = "running", "victory", "defeat", "abandoned" },
    CERTAINTIES = { [0] = "predicted", "confirmed", "withdrawn" },
}

local TICKET_SIZE = 16
local failure = ffi.new("volley_error")

local function refused()
    return nil, ffi.string(failure.message)
end

--- A hash or an instance, as the sixteen digits that Volley's programs print.
function volley.hex(number)
    return bit.tohex(number, 16)
end

-- ---- Rules ----

local modules = {} -- By name. A module stays loaded, since its sessions may outlive every reference to it.

--- Loads a game's module as the server does, apart from LÖVE's libraries and from other modules.
--- Raises an error if it cannot.
---@param name string A path, or a name such as "gems" that is looked for where the system keeps libraries.
---@return ffi.cdata* rules
---@return ffi.namespace* library The module's own functions, as `ffi.cdef` declares them.
function volley.load_game(name)
    if not modules[name] then
        local module = C.volley_module_open(name, failure)
        if module == nil then error(ffi.string(failure.message), 2) end
        modules[name] = {
            rules = C.volley_module_rules(module),
            library = ffi.load(ffi.string(C.volley_module_loaded_path(module))),
        }
    end
    return modules[name].rules, modules[name].library
end

local command_buffer = ffi.new("uint8_t[?]", volley.COMMAND_MAX)

--- What the rules' bot sends on this tick, to go with the input from `rules.bot`.
---@param rules ffi.cdata*
---@param game ffi.cdata*
---@param seat integer
---@param seed integer|ffi.cdata*
---@param tick integer
---@return string? command
function volley.bot_command(rules, game, seat, seed, tick)
    local size = rules.bot_command ~= nil and rules.bot_command(game, seat, seed, tick, command_buffer) or 0
    return size > 0 and ffi.string(command_buffer, size) or nil
end

volley.sandbox = require((...):gsub("%.init$", "") .. ".sandbox")
volley.script = require((...):gsub("%.init$", "") .. ".script")

-- ---- Callbacks ----
--
-- LuaJIT has room for few callbacks, so all sessions and replays share one of each. C knows its
-- owner by a number.

local owners, last_id = setmetatable({}, { __mode = "v" }), 0

local function register(owner)
    last_id = last_id + 1
    owners[last_id] = owner
    return ffi.cast("void *", last_id)
end

-- An error must not unwind through C, so the first is kept for `guarded` to raise.
local function callback(signature, deliver)
    return ffi.cast(signature, function(user, ...)
        local owner = owners[tonumber(ffi.cast("intptr_t", user))]
        if not owner then return end
        local succeeded, raised = xpcall(deliver, debug.traceback, owner, ...)
        if not succeeded and not owner.raised then owner.raised = { raised } end
    end)
end

local function require_outside(owner)
    if owner.busy then error("a callback may only read its session or replay", 3) end
end

-- Makes a call from which C may call back, which compiled Lua must not do.
local function guarded(owner, c_function, ...)
    require_outside(owner)
    owner.busy = true
    local converted, result = pcall(c_function, ...) -- Only a wrong argument fails.
    owner.busy = false
    if not converted then error(result, 3) end
    return result
end
jit.off(guarded)

local function raise_kept(owner)
    local raised = owner.raised
    owner.raised = nil
    if raised then error(raised[1], 0) end
end

local function handle(owner)
    return owner.handle or error("this session or replay is closed", 3)
end

--- Copies out the save that a function of C makes.
---@param owner table A session or a replay.
---@param c_function ffi.cdata*
---@param saved ffi.cdata* The owner as C knows it.
---@return string? save
---@return string? message
local function copy_save(owner, c_function, saved)
    local size = ffi.new("size_t[1]")
    local bytes = guarded(owner, c_function, saved, size, failure)
    if bytes == nil then return refused() end
    return ffi.string(bytes, size[0])
end

---@param seat any
local function require_seat(seat)
    if type(seat) ~= "number" or seat % 1 ~= 0 or seat < 0 or seat >= volley.SEATS_MAX then
        error("a seat is from 0 to " .. volley.SEATS_MAX - 1, 3)
    end
end

local CALLBACKS = {
    input = callback("void (*)(void *, void *, uint32_t, uint8_t *)", function(session, game, tick, input)
        session.on_input(input, tick, game, session:status().seat)
    end),
    other_input = callback("void (*)(void *, void *, int, uint32_t, uint8_t *)",
        function(session, game, seat, tick, input) session.on_other_input(input, tick, game, seat) end),
    event = callback("void (*)(void *, const volley_event *, uint32_t, int)",
        function(session, event, tick, certainty)
            session.on_event(event, volley.CERTAINTIES[certainty], tick)
        end),
    stepped = callback("void (*)(void *, void *, uint32_t, uint32_t)",
        function(session, ...) session.on_stepped(...) end),
    confirmed = callback("void (*)(void *, uint32_t, uint64_t)",
        function(session, ...) session.on_confirmed(...) end),
    print = callback("void (*)(void *, const char *)",
        function(session, line) session.on_print(ffi.string(line)) end),
}

local REPLAY_EVENT = callback("void (*)(void *, const volley_event *)", function(replay, event)
    replay.on_event(event)
end)

-- ---- Sessions ----

local Session = {}
Session.__index = Session

local PLAIN_OPTIONS = {
    match = true, player = true, token = true, seat = true, window_ticks = true,
    input_delay_ticks = true, history_ticks = true, give_up_ms = true, pack = true, settings = true,
    player_data = true, seed = true, seats = true, min_players = true, pack_folder = true,
    cache_folder = true,
}
local INTENTS = { create = 1, join = 2 }
local GUEST_FIELDS = { player = "name", player_data = "data" }

--- The FFI would cut a text at a NUL, and round or wrap a number, all in silence.
---@param name string
---@param value any
---@param stored any The option as C has it.
---@return string? fault
local function find_loss(name, value, stored)
    if type(value) == "string" and value:find("\0", 1, true) then return "holds a NUL" end
    if type(value) ~= "number" then return nil end
    if name == "seed" and value >= 2 ^ 53 then return "is too large for a Lua number: write it as 123ULL" end
    if tonumber(stored) ~= value then return "is not a whole number in its range" end
end

---@param guests { player: string?, player_data: string? }[]
---@return ffi.cdata* players An array that points into the guests' strings.
local function to_players(guests)
    local players = ffi.new("volley_player[?]", #guests)
    for index, guest in pairs(guests) do
        if type(guest) ~= "table" or type(index) ~= "number" or index < 1 or index > #guests then
            error("the option 'guests' must be a list of tables", 4)
        end
        for name, value in pairs(guest) do
            if not GUEST_FIELDS[name] then error("a guest has no '" .. name .. "'", 4) end
            players[index - 1][GUEST_FIELDS[name]] = value
            local fault = find_loss(name, value)
            if fault then error("a guest's '" .. name .. "' " .. fault, 4) end
        end
    end
    return players
end

-- The C options point into the strings of `options`, and are good for as long as that table is.
local function new_session(options)
    local session = setmetatable({ options = options }, Session)
    local native = ffi.new("volley_session_options")
    C.volley_session_defaults(native, ffi.sizeof(native))
    for name, value in pairs(options) do
        local callback_name = name:match("^on_(.*)")
        if PLAIN_OPTIONS[name] then
            native[name] = value
            local fault = find_loss(name, value, native[name])
            if fault then error("the option '" .. name .. "' " .. fault, 3) end
        elseif CALLBACKS[callback_name] then
            native[callback_name], session[name] = CALLBACKS[callback_name], value
        elseif name == "ticket" then
            if #value ~= TICKET_SIZE then error("a ticket has " .. TICKET_SIZE .. " bytes", 3) end
            ffi.copy(native.ticket, value, TICKET_SIZE)
        elseif name == "intent" then
            native.intent = INTENTS[value] or error("the option 'intent' is 'create' or 'join'", 3)
        elseif name == "guests" then
            session.guests = to_players(value)
            native.guests, native.guest_count = session.guests, #value
        elseif name == "save" then
            native.save, native.save_size = value, #value
        else
            error("there is no option '" .. name .. "'", 3)
        end
    end
    native.has_seed = options.seed ~= nil
    native.user = register(session)
    return session, native
end

local function close_forgotten(client)
    C.volley_client_close(client)
end
jit.off(close_forgotten)

local function adopt(session, client)
    if client == nil then return refused() end
    session.handle = ffi.gc(client, close_forgotten)
    return session
end

--- Starts to join a match. `options` has the names of volley_session_options, and:
---   on_input(input, tick, game, seat)   write this player's input to input[0], input[1], ...
---   on_other_input(...)                 the same, for each guest
---   on_event(event, certainty, tick)    "predicted", and later "confirmed" or "withdrawn"
---   on_stepped(game, tick, ticks_left)
---   on_confirmed(tick, hash)
---   on_print(line)                      what a sandboxed game prints
--- `intent` is "create" or "join", and `guests` is a list of { player = ..., player_data = ... }.
---@param address string|string[] "HOST:PORT", or up to 16 of a fleet: the first to answer is taken.
function volley.connect(rules, address, options)
    if type(address) == "table" then address = table.concat(address, ",") end
    local session, native = new_session(options)
    return adopt(session, C.volley_client_open(rules, address, native, failure))
end

--- Starts a match with no server. The option `pack` may be a folder, `save` is a string to continue
--- from, and on_other_input plays the other seats, or as many of them as `min_players` needs.
function volley.offline(rules, options)
    local session, native = new_session(options)
    return adopt(session, C.volley_client_open_offline(rules, native, failure))
end

--- Receives, runs the ticks that are due, and sends. Call it once a frame.
function Session:update()
    guarded(self, C.volley_client_update, handle(self))
    raise_kept(self)
end

--- Gives up the seat, and waits up to a second for the server to hear of it.
function Session:close()
    if not self.handle then return end
    guarded(self, C.volley_client_close, self.handle)
    ffi.gc(self.handle, nil)
    self.handle = nil
    raise_kept(self)
end

--- Asks for the match to be paused, or to go on.
function Session:pause(paused)
    guarded(self, C.volley_session_pause, C.volley_client_session(handle(self)), paused)
end

--- Sends up to COMMAND_MAX bytes to the rules' `command`. It is predicted at once, and runs exactly
--- once and in order on every peer. A seat may send 30 a second, and 60 at once.
---@param bytes string
---@param seat? integer One of this session's; the player's own by default.
---@return true? sent
---@return string? message
function Session:command(bytes, seat)
    if type(bytes) ~= "string" then error("a command is a string", 2) end
    if seat ~= nil then require_seat(seat) end
    local session = C.volley_client_session(handle(self))
    if C.volley_session_command(session, seat or self:status().seat, bytes, #bytes) then return true end
    return nil, self:text("command_error")
end

--- Offline only: the game as it is now, for the option `save` or a server's admin API.
---@return string? save
---@return string? message
function Session:save()
    return copy_save(self, C.volley_session_save, C.volley_client_session(handle(self)))
end

--- The volley_status itself, which changes with the session and ends with it.
function Session:status()
    return C.volley_session_status(C.volley_client_session(handle(self)))
end

function Session:phase()
    return volley.PHASES[self:status().phase]
end

--- One of the status's texts: "message", "refusal", "command_error", "pack" or "settings".
function Session:text(name)
    return ffi.string(self:status()[name])
end

function Session:player_name(seat)
    require_seat(seat)
    return ffi.string(self:status().players[seat])
end

--- The newest predicted state, for the game's own C functions; or nil until there is one.
function Session:game()
    local game = C.volley_session_game(C.volley_client_session(handle(self)))
    return game ~= nil and game or nil
end

--- How far the time is from the newest tick towards the next, from 0 to 1.
function Session:fraction()
    return C.volley_client_fraction(handle(self))
end

--- A secret. Keep it, and give it as the option `ticket` to take the seat back after a restart.
function Session:ticket()
    return ffi.string(C.volley_client_ticket(handle(self)), TICKET_SIZE)
end

--- Writes a line for each tick that is confirmed from now on, for `volley desync`.
function Session:log_hashes(path)
    if guarded(self, C.volley_client_log_hashes, handle(self), path, failure) then return true end
    return refused()
end

-- ---- Replays ----

local Replay = { text = Session.text, player_name = Session.player_name }
Replay.__index = Replay

--- Opens the contents of a replay, at tick 0. `on_event(event)` is optional.
function volley.replay(rules, bytes, on_event)
    local opened = C.volley_replay_open(rules, bytes, #bytes, failure)
    if opened == nil then return refused() end
    local replay = setmetatable({ handle = ffi.gc(opened, C.volley_replay_close), on_event = on_event }, Replay)
    replay.user = register(replay)
    return replay
end

--- Runs the next tick. Refused past the end, or if the state is not the recorded one.
function Replay:step()
    local listener = self.on_event and REPLAY_EVENT or nil
    local agreed = guarded(self, C.volley_replay_step, handle(self), listener, self.user, failure)
    raise_kept(self)
    if agreed then return true end
    return refused()
end

function Replay:seek(tick)
    if guarded(self, C.volley_replay_seek, handle(self), tick, failure) then return true end
    return refused()
end

--- A save of the state at this tick, as a session's `save` gives one.
---@return string? save
---@return string? message
function Replay:save()
    return copy_save(self, C.volley_replay_save, handle(self))
end

--- The volley_replay_status itself. Its texts are "match", "message", "pack" and "settings".
function Replay:status()
    return C.volley_replay_get_status(handle(self))
end

function Replay:game()
    return C.volley_replay_game(handle(self))
end

function Replay:close()
    if not self.handle then return end
    require_outside(self)
    C.volley_replay_close(ffi.gc(self.handle, nil))
    self.handle = nil
end

return volley
