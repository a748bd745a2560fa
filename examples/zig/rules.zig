//! Coins, in Zig: two players chase coins, and the first to reach one takes it.
//!
//!     zig build-exe -target wasm32-freestanding -O ReleaseSafe -fno-entry -rdynamic rules.zig
//!     volley build -o coins rules.wasm
//!
//! docs/sandbox.md lists the imports and exports.
const std = @import("std");

extern "volley" fn argument(index: usize, buffer: [*]u8, capacity: usize) i32;
extern "volley" fn reply(bytes: [*]const u8, size: usize) void;
extern "volley" fn declare(key: [*]const u8, key_size: usize, value: [*]const u8, value_size: usize) void;
extern "volley" fn emit(kind: u32, id: u32, seat: usize, x: f32, y: f32, value: f32) void;
extern "volley" fn stat(name: [*]const u8, size: usize, seat: i32, value: f64) void;

const seats = 2;
const playing = 1;
const team = -1;
const Outcome = enum(u32) { running, victory };

const match_ticks = 5 * 60;
const coin_count = 12;
const coin_taken_event = 1;

const allocator = std.heap.wasm_allocator;

const Point = struct {
    x: f32 = 0,
    y: f32 = 0,

    fn distance(self: Point, other: Point) f32 {
        return std.math.hypot(self.x - other.x, self.y - other.y);
    }
};

const Coin = struct { id: u32, place: Point };

/// The state is whatever the game keeps in memory, the allocator's own included.
const Game = struct {
    tick: u32 = 0,
    random: std.Random.DefaultPrng,
    players: [seats]Point = @splat(.{}),
    scores: [seats]u64 = @splat(0),
    coins: std.ArrayList(Coin) = .empty,
    coins_made: u32 = 0,

    fn addCoin(self: *Game) !void {
        const random = self.random.random();
        self.coins_made += 1;
        try self.coins.append(allocator, .{
            .id = self.coins_made,
            .place = .{ .x = 256 * random.float(f32), .y = 256 * random.float(f32) },
        });
    }

    /// An input is one byte: 0 to stand, or a heading from 1 to 255.
    fn movePlayer(self: *Game, seat: usize, heading: u8) void {
        const player = &self.players[seat];
        if (heading != 0) {
            const angle = @as(f32, @floatFromInt(heading)) / 255 * std.math.tau;
            player.x += 3 * @cos(angle);
            player.y += 3 * @sin(angle);
        }
        for (self.coins.items, 0..) |coin, index| {
            if (coin.place.distance(player.*) >= 8) continue;
            emit(coin_taken_event, coin.id, seat, coin.place.x, coin.place.y, 1);
            self.scores[seat] += 1;
            _ = self.coins.swapRemove(index);
            return;
        }
    }
};

fn readArgument(comptime size: usize, index: usize) [size]u8 {
    var bytes: [size]u8 = @splat(0);
    _ = argument(index, &bytes, size);
    return bytes;
}

fn replyWith(bytes: []const u8) void {
    reply(bytes.ptr, bytes.len);
}

fn declareValue(key: []const u8, value: []const u8) void {
    declare(key.ptr, key.len, value.ptr, value.len);
}

export fn volley_declare() void {
    declareValue("name", "coins-zig");
    declareValue("press_mask", &.{0});
}

export fn volley_create(seed: u64) ?*Game {
    const game = allocator.create(Game) catch return null;
    game.* = .{ .random = .init(seed) };
    return game;
}

export fn volley_step(game: *Game) bool {
    game.tick += 1;
    while (game.coins.items.len < coin_count) game.addCoin() catch return false;
    for (readArgument(seats, 0), 0..) |presence, seat| {
        if (presence == playing) game.movePlayer(seat, readArgument(1, 1 + seat)[0]);
    }
    return true;
}

export fn volley_result(game: *const Game) Outcome {
    const scores = [_]u64{game.scores[0] + game.scores[1]} ++ game.scores;
    replyWith(std.mem.asBytes(&scores));
    return if (game.tick < match_ticks) .running else .victory;
}

export fn volley_stats(game: *const Game) void {
    const name = "coins";
    stat(name, name.len, team, @floatFromInt(game.coins_made));
}

/// The bot heads for the nearest coin.
export fn volley_bot(game: *const Game, seat: usize, _: u64, _: u32) void {
    if (game.coins.items.len == 0) return replyWith(&.{0});
    const player = game.players[seat];
    var nearest = game.coins.items[0].place;
    for (game.coins.items) |coin| {
        if (coin.place.distance(player) < nearest.distance(player)) nearest = coin.place;
    }
    const turns = std.math.atan2(nearest.y - player.y, nearest.x - player.x) / std.math.tau;
    replyWith(&.{@intFromFloat(@max(1, @mod(turns, 1) * 255))});
}
