-- Draws one frame for one player. Whatever this changes is undone, so it talks to the rules by commands.
local ships = require("ships")
local shop = require("shop")
local world = require("world")

local g = volley.graphics

local BRIGHT, DIM, GOLD = 0xF2F6FF, 0x7F8DB0, 0xFFE9A8
local HELP = "WASD MOVES   THE MOUSE AIMS   CLICK OR SPACE FIRES   RIGHT CLICK PINGS"

--- A number from 0 to 1 that is always the same for one seed.
---@param seed number
local function noise(seed)
    return math.sin(seed * 12.9898) * 43758.5453 % 1
end

---@param time number In ticks.
local function draw_sky(time)
    g.background(0x060A1C)
    g.color(0x3A2A8C, 0.5)
    g.shape("glow", world.width * 0.25, world.height * 0.3, 330)
    g.color(0x0F5A7A, 0.5)
    g.shape("glow", world.width * 0.8, world.height * 0.8, 300)
    for star = 1, 110 do
        local depth = noise(star + 0.5)
        g.color(BRIGHT, 0.15 + 0.5 * depth)
        g.shape("orb", noise(star) * world.width, (noise(-star) * world.height + time * depth * 0.4) % world.height,
            0.5 + depth)
    end
end

local function draw_enemies()
    for _, enemy in ipairs(world.enemies) do
        local kind = enemy.kind
        g.color(kind.color, 0.35)
        g.shape("glow", enemy.x, enemy.y, kind.radius * 2)
        g.color(volley.tick - enemy.hit_tick < 3 and BRIGHT or kind.color)
        g.shape(kind.shape, enemy.x, enemy.y, kind.radius, enemy.angle)
        if enemy.actor then g.rectangle(200, 44, (world.width - 400) * enemy.health / kind.health, 4) end
    end
    g.color(0xFF7AB8)
    g.bullets("orb", 5, "orb")
    g.color(0xFF4D4D)
    g.bullets("rice", 6, "seed")
    g.color(0xFF9A4D)
    g.lasers()
end

---@param ship Ship
---@param view volley.View
local function draw_ship(ship, view)
    local x, y = ship.x + view.offsets[ship.seat].x, ship.y + view.offsets[ship.seat].y
    local is_dimmed = not ships.is_flying(ship) or ship.safe_ticks > 0 and ship.safe_ticks % 12 < 4
    g.color(ship.color, 0.4)
    g.shape("glow", x, y, 30)
    g.color(ship.color, is_dimmed and 0.4 or 1)
    g.shape("ship", x, y, 15, ship.angle)
    g.text(ship.hearts == 0 and "FLY HERE TO RESCUE" or ship.seat == view.seat and "YOU" or ship.name,
        x, y + 27, 9, "center")
    if ship.shots_fired > 0 then g.sound("shot.wav", ship.shots_fired * 4 + ship.seat, 0.3) end
    if ship.seat == view.seat then g.aim_from(x, y) end
end

---@param effect table
local function draw_effect(effect)
    local progress = effect.age / effect.life
    g.color(effect.color, 1 - progress)
    g.sound(effect.kind .. ".wav", effect.id, 0.5)
    if effect.kind == "ping" then return g.circle(effect.x, effect.y, 8 + 30 * (3 * progress % 1), 2) end
    g.shape("glow", effect.x, effect.y, effect.size * 3)
    for spark = 1, 12 do
        local angle = 2 * math.pi * noise(effect.id * 16 + spark)
        local reach = effect.size * (2 + 3 * noise(spark)) * progress ^ 0.6
        g.shape("needle", effect.x + reach * math.cos(angle), effect.y + reach * math.sin(angle), 4, angle)
    end
end

--- Draws a panel, and returns whether the player has just clicked it.
---@param view volley.View
---@param x number
---@param y number
---@param width number
---@param height number
---@return boolean
local function button(view, x, y, width, height)
    local is_under = view.pointer_x >= x and view.pointer_x < x + width
        and view.pointer_y >= y and view.pointer_y < y + height
    g.color(is_under and 0x2C3A78 or 0x18204A, 0.85)
    g.rectangle(x, y, width, height)
    return is_under and view.pressed.click
end

---@param view volley.View
local function draw_shop(view)
    local middle, ship = world.width / 2, world.ships[view.seat]
    g.color(BRIGHT)
    g.text("SHOP", middle, 100, 28, "center")
    for number, item in ipairs(shop.items) do
        local x, price = middle + (number - 2) * 190, shop.price_of(item)
        local is_chosen = view.pressed[tostring(number)] or view.pressed[({ "x", "y", "b" })[number]]
        if button(view, x - 85, 140, 170, 140) or is_chosen then volley.send("buy " .. number) end
        g.color(shop.can_buy(item) and GOLD or DIM)
        g.shape(item.shape, x, 185, 18, -math.pi / 2)
        g.text(number .. ": " .. item.title, x, 232, 12, "center")
        g.text(price and price .. " COINS" or "SOLD OUT", x, 256, 11, "center")
    end
    if button(view, middle - 130, 300, 260, 36) or view.pressed.r then volley.send("ready") end
    g.color(BRIGHT)
    local label = ship and ship.is_ready and "WAITING" or "E: READY"
    g.text(("%s (%d)"):format(label, world.shop_ticks // 60), middle, 318, 13, "center")
end

local function draw_status()
    for seat, ship in pairs(world.ships) do
        g.color(ship.color)
        g.text(("%06d"):format(world.scores[seat]), 14, seat * 22, 13)
        for heart = 1, ship.hearts do g.image("heart.png", 72 + 18 * heart, seat * 22, 0.25) end
    end
    g.color(GOLD)
    g.text("COINS " .. world.coins, world.width - 14, 22, 13, "right")
    g.color(DIM)
    g.text(HELP, world.width / 2, world.height - 14, 10, "center")
    g.color(BRIGHT, math.min(1, 3 - (volley.tick - world.banner.tick) / 40))
    g.text(world.banner.text, world.width / 2, world.height * 0.3, 40, "center")
end

---@param view volley.View
return function(view)
    local lag = 1 - view.fraction
    g.blend("add")
    draw_sky(volley.tick - lag)
    if world.shop_ticks > 0 then draw_shop(view) end
    draw_enemies()
    for _, shot in ipairs(world.shots) do
        g.color(shot.ship.color)
        g.shape("needle", shot.x - shot.dx * lag, shot.y - shot.dy * lag, 7, shot.angle)
    end
    for _, ship in pairs(world.ships) do draw_ship(ship, view) end
    for _, effect in ipairs(world.effects) do draw_effect(effect) end

    g.blend("cover")
    draw_status()
    if view.pressed.right_click or view.pressed.l then
        volley.send(("ping %.0f %.0f"):format(view.pointer_x, view.pointer_y))
    end
end
