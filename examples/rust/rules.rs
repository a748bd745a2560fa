//! Coins, in Rust: two players chase coins, and the first to reach one takes it.
//!
//!     rustc --target wasm32-wasip1 --crate-type cdylib --edition 2021 -O -C panic=abort rules.rs
//!     volley build -o coins rules.wasm
//!
//! Before Rust 1.78 the target is called wasm32-wasi. docs/sandbox.md lists the imports and exports.
use std::collections::HashMap;

#[link(wasm_import_module = "volley")]
extern "C" {
    fn argument(index: u32, buffer: *mut u8, capacity: usize) -> i32;
    fn reply(bytes: *const u8, size: usize);
    fn declare(key: *const u8, key_size: usize, value: *const u8, value_size: usize);
    fn emit(kind: u32, id: u32, seat: i32, x: f32, y: f32, value: f32);
    #[link_name = "stat"]
    fn add_stat(name: *const u8, size: usize, seat: i32, value: f64);
}

const SEATS: usize = 2;
const PLAYING: u8 = 1;
const RUNNING: u32 = 0;
const VICTORY: u32 = 1;
const TEAM: i32 = -1;

const MATCH_TICKS: u32 = 5 * 60;
const COINS: usize = 12;
const COIN_TAKEN_EVENT: u32 = 1;

#[derive(Clone, Copy, Default)]
struct Point {
    x: f32,
    y: f32,
}

impl Point {
    fn distance(self, other: Point) -> f32 {
        (self.x - other.x).hypot(self.y - other.y)
    }
}

/// The state is whatever the game keeps in memory. Even the order of a HashMap is the same on every
/// peer, because its random keys come from the match's seed.
#[derive(Default)]
pub struct Game {
    tick: u32,
    random: u64,
    players: [Point; SEATS],
    scores: [u64; SEATS],
    coins: HashMap<u32, Point>,
    coins_made: u32,
}

impl Game {
    fn random_coordinate(&mut self) -> f32 {
        self.random = self
            .random
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1);
        (self.random >> 56) as f32
    }

    fn add_coin(&mut self) {
        let place = Point {
            x: self.random_coordinate(),
            y: self.random_coordinate(),
        };
        self.coins_made += 1;
        self.coins.insert(self.coins_made, place);
    }

    /// An input is one byte: 0 to stand, or a heading from 1 to 255.
    fn move_player(&mut self, seat: usize, heading: u8) {
        let player = &mut self.players[seat];
        if heading != 0 {
            let (sine, cosine) = (f32::from(heading) / 255.0 * std::f32::consts::TAU).sin_cos();
            *player = Point {
                x: player.x + 3.0 * cosine,
                y: player.y + 3.0 * sine,
            };
        }
        let reached = self
            .coins
            .iter()
            .find(|(_, coin)| coin.distance(*player) < 8.0);
        if let Some((&id, &coin)) = reached {
            self.coins.remove(&id);
            self.scores[seat] += 1;
            unsafe { emit(COIN_TAKEN_EVENT, id, seat as i32, coin.x, coin.y, 1.0) };
        }
    }
}

fn read_argument<const SIZE: usize>(index: usize) -> [u8; SIZE] {
    let mut bytes = [0; SIZE];
    unsafe { argument(index as u32, bytes.as_mut_ptr(), SIZE) };
    bytes
}

fn reply_with(bytes: &[u8]) {
    unsafe { reply(bytes.as_ptr(), bytes.len()) }
}

#[no_mangle]
pub extern "C" fn volley_declare() {
    for (key, value) in [("name", &b"coins-rust"[..]), ("press_mask", &[0])] {
        unsafe { declare(key.as_ptr(), key.len(), value.as_ptr(), value.len()) };
    }
}

#[no_mangle]
pub extern "C" fn volley_create(seed: u64) -> Box<Game> {
    Box::new(Game {
        random: seed,
        ..Game::default()
    })
}

#[no_mangle]
pub extern "C" fn volley_step(game: &mut Game) -> bool {
    game.tick += 1;
    while game.coins.len() < COINS {
        game.add_coin();
    }
    for (seat, presence) in read_argument::<SEATS>(0).into_iter().enumerate() {
        if presence == PLAYING {
            let [heading] = read_argument(1 + seat);
            game.move_player(seat, heading);
        }
    }
    true
}

#[no_mangle]
pub extern "C" fn volley_result(game: &Game) -> u32 {
    let scores = [game.scores.iter().sum(), game.scores[0], game.scores[1]];
    reply_with(&scores.map(u64::to_le_bytes).concat());
    if game.tick < MATCH_TICKS {
        RUNNING
    } else {
        VICTORY
    }
}

#[no_mangle]
pub extern "C" fn volley_stats(game: &Game) {
    let name = "coins";
    unsafe { add_stat(name.as_ptr(), name.len(), TEAM, game.coins_made.into()) };
}

/// The bot heads for the nearest coin.
#[no_mangle]
pub extern "C" fn volley_bot(game: &Game, seat: usize, _seed: u64, _tick: u32) {
    let player = game.players[seat];
    let nearest = game
        .coins
        .values()
        .min_by(|a, b| a.distance(player).total_cmp(&b.distance(player)));
    let turns =
        nearest.map(|coin| (coin.y - player.y).atan2(coin.x - player.x) / std::f32::consts::TAU);
    reply_with(&[turns.map_or(0, |turns| ((turns.rem_euclid(1.0) * 255.0) as u8).max(1))]);
}
