---@meta volley
-- What Volley gives a script, for editors that use LuaLS. This folder is hidden, so it is not in the pack.

--- The table that main.lua returns. Only `step` is required. A front end can call any function in it.
---@class volley.Game
---@field step fun(players: volley.Player[]) Runs 60 times a second.
---@field configure? fun(settings: table): string? Takes a match's settings, or returns why not.
---@field join? fun(player: volley.Player) A player has taken a seat.
---@field command? fun(player: volley.Player, text: string) Runs once and in order, before a step.
---@field position? fun(seat: integer): number?, number? Where patterns aim, and what clients smooth.
---@field draw? fun(view: volley.View) Draws one frame.
---@field bot? fun(player: volley.Player, seed: integer): volley.Input?
---@field bot_command? fun(player: volley.Player, seed: integer): string?
---@field save? fun(): any Returns plain data.
---@field load? fun(data: any): string? Takes what `save` returned, or returns why not.
---@field seats? integer The most that a match may be created with: 4.
---@field width? integer Of the picture: 640.
---@field height? integer 480.
---@field field_width? integer Of the world in which patterns run: as the picture's.
---@field field_height? integer
---@field aim_delay_ticks? integer How late patterns see the players: 12.

---@class volley.Buttons
---@field a? boolean
---@field b? boolean
---@field x? boolean
---@field y? boolean
---@field l? boolean
---@field r? boolean
---@field left? boolean
---@field right? boolean
---@field up? boolean
---@field down? boolean

--- What a bot returns.
---@class volley.Input
---@field held? volley.Buttons
---@field pressed? volley.Buttons
---@field move_x? number
---@field move_y? number
---@field aim_x? number
---@field aim_y? number

--- A stick is at most 1 long, and its y points down.
---@class volley.Player
---@field seat integer From 1.
---@field presence "empty"|"playing"|"away" A seat is held for a player who is away.
---@field name string
---@field data table From the player's token.
---@field held volley.Buttons
---@field pressed volley.Buttons Those that went down for this tick.
---@field move_x number
---@field move_y number
---@field aim_x number
---@field aim_y number

---@class volley.View
---@field seat? integer Nil for a spectator, and in a replay.
---@field fraction number How far the time is from the tick before to this one, from 0 to 1.
---@field pointer_x number
---@field pointer_y number
---@field pressed table<string, boolean> Since the last frame: buttons, `click`, `right_click`, "1" to "9".
---@field offsets { x: number, y: number }[] By seat. Add it to a position to hide a rollback's correction.

volley = {
    --- How many steps have begun.
    tick = 0,
    --- How many seats the match has, from the first step on.
    seats = 0,
    --- All four seats.
    ---@type volley.Player[]
    players = {},
    patterns = {},
    graphics = {},
}

--- Ends the match after this tick.
---@param outcome "victory"|"defeat"
function volley.finish(outcome) end

--- Sets a seat's score, or the team's, which is otherwise the sum.
---@param points integer
---@param seat? integer
function volley.set_score(points, seat) end

--- Sets a figure of the result, for a seat or for the team.
---@param name string
---@param value number
---@param seat? integer
function volley.set_stat(name, value, seat) end

--- Gives a front end an event. Two are the same event when the first three arguments are equal.
---@param type integer
---@param id integer
---@param seat? integer
---@param x? number
---@param y? number
---@param value? number
function volley.emit(type, id, seat, x, y, value) end

--- Returns a file of the pack, or its bytes from `first` to `last`.
---@param name string
---@param first? integer
---@param last? integer
---@return string
function volley.read(name, first, last) end

--- In `draw`: sends this player's command.
---@param text string
function volley.send(text) end

-- ---- Patterns ----

--- Makes an actor that runs a function of a .bs file, and goes when that returns.
---@param name string
---@param x number
---@param y number
---@param ... number The function's arguments.
---@return integer id
function volley.patterns.spawn(name, x, y, ...) end

---@param id integer
---@return number? x Nothing, once it is gone.
---@return number? y
function volley.patterns.position(id) end

---@param id integer
---@param x number
---@param y number
---@return boolean was_there
function volley.patterns.move(id, x, y) end

---@param id integer Of an actor, a bullet or a laser.
---@return boolean was_there
function volley.patterns.kill(id) end

--- Removes the bullets that have a tag, or all.
---@param tag? string
---@return integer count
function volley.patterns.cancel(tag) end

--- Sets what `(input 'name)` gives.
---@param name string
---@param value number
function volley.patterns.set_input(name, value) end

--- Finds the nearest bullet's centre, or laser's edge, within a circle.
---@param x number
---@param y number
---@param radius number
---@param kind? string
---@return integer? id
---@return number x
---@return number y
---@return string kind
function volley.patterns.hit(x, y, radius, kind) end

---@alias volley.Rows fun(): id: integer, x: number, y: number, kind: string, vx: number, vy: number

--- For a loop over the bullets, which may kill them.
---@return volley.Rows
function volley.patterns.bullets() end

--- The same for what `spawn` has made, here or in a pattern.
---@return volley.Rows
function volley.patterns.actors() end

---@return { id: integer, kind: string, width: number, phase: "warning"|"active"|"fading", points: number[] }[]
function volley.patterns.lasers() end

--- What patterns gave to `emit` in their last tick.
---@return { id: integer, name: string, x: number, y: number, value: number? }[]
function volley.patterns.events() end

-- ---- Graphics ----

---@alias volley.Shape
---| "orb" | "rice" | "needle" | "diamond" | "star" | "ring" | "drone" | "fighter" | "carrier" | "core"
---| "rock" | "ship" | "dart" | "glow"

---@param rgb integer Such as 0x060A1C.
function volley.graphics.background(rgb) end

--- Sets the color of what follows, which tints images too.
---@param rgb integer
---@param alpha? number From 0 to 1.
function volley.graphics.color(rgb, alpha) end

--- With "add", what follows adds light to what is under it.
---@param mode "cover"|"add"
function volley.graphics.blend(mode) end

--- Puts this point at the picture's top left for what follows. With no arguments, it resets.
---@param x? number
---@param y? number
---@param zoom? number
function volley.graphics.camera(x, y, zoom) end

---@param x number
---@param y number
---@param width number
---@param height number
function volley.graphics.rectangle(x, y, width, height) end

---@param x number
---@param y number
---@param radius number
---@param thickness? number Draws a ring.
function volley.graphics.circle(x, y, radius, thickness) end

---@param x0 number
---@param y0 number
---@param x1 number
---@param y1 number
---@param thickness? number
function volley.graphics.line(x0, y0, x1, y1, thickness) end

--- Draws a glowing shape, which points along `angle`.
---@param shape volley.Shape
---@param x number
---@param y number
---@param radius number
---@param angle? number In radians, as `math.atan(dy, dx)` gives it.
function volley.graphics.shape(shape, x, y, radius, angle) end

--- Draws one line, whose middle is at `y`.
---@param text string|number
---@param x number
---@param y number
---@param size? number
---@param align? "left"|"center"|"right"
function volley.graphics.text(text, x, y, size, align) end

--- Draws a PNG around a point, or the part of it that the last four give in pixels.
---@param name string
---@param x number
---@param y number
---@param scale? number A negative one mirrors it.
---@param angle? number
---@param left? number
---@param top? number
---@param width? number
---@param height? number
function volley.graphics.image(name, x, y, scale, angle, left, top, width, height) end

--- Starts a WAV file, unless it has had this key within the last half second.
---@param name string
---@param key integer Such as a count of shots, or an explosion's id.
---@param volume? number From 0 to 1.
function volley.graphics.sound(name, key, volume) end

--- Draws the patterns' bullets, of one kind or all.
---@param shape volley.Shape
---@param radius number
---@param kind? string
function volley.graphics.bullets(shape, radius, kind) end

---@param kind? string
function volley.graphics.lasers(kind) end

--- Makes the pointer this player's aim stick, as seen from this point.
---@param x number
---@param y number
function volley.graphics.aim_from(x, y) end
