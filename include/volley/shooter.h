// The built-in co-op shooter: its rules, its input, its events, and a picture of it for drawing.
//
// The field runs from (0, 0) at the bottom left to (width, height); y points up. Headings are
// degrees, 0 along +x, counter-clockwise. Times are ticks.
#ifndef VOLLEY_SHOOTER_H
#define VOLLEY_SHOOTER_H

#include "rules.h"

#ifdef __cplusplus
extern "C" {
#endif

VOLLEY_API const volley_rules *volley_shooter_rules(void);

// ---- Settings ----
//
// "difficulty" is "easy", "normal" or "hard". It scales the enemies' health (by 0.6, 1 and 1.5) and
// the ships' hit radius (by 0.5, 1 and 1.5), and easy and hard set the scripts' (input 'rank) to
// 0.2 and 0.8. "lives" is from 1 to 99. What is left out is as the pack has it.

// ---- Input: one byte ----

enum {
    VOLLEY_SHOOTER_LEFT = 1 << 0, // In thrust flight, left and right turn, and up thrusts.
    VOLLEY_SHOOTER_RIGHT = 1 << 1,
    VOLLEY_SHOOTER_UP = 1 << 2,
    VOLLEY_SHOOTER_DOWN = 1 << 3,
    VOLLEY_SHOOTER_FIRE = 1 << 4,
    VOLLEY_SHOOTER_FOCUS = 1 << 5, // In thrust flight, pressing it jumps through hyperspace.
    VOLLEY_SHOOTER_BOMB = 1 << 6   // A one-shot press: set it for one tick. The rest are held.
};

// ---- Events: the `type` of a volley_event ----
//
// Each has a position. The comments give `value`, and say when there is no seat.

typedef enum volley_shooter_event {
    VOLLEY_SHOOTER_JOINED = 1,
    VOLLEY_SHOOTER_FIRED,
    VOLLEY_SHOOTER_GRAZED,
    VOLLEY_SHOOTER_COLLECTED, // One for every few items.
    VOLLEY_SHOOTER_BOMBED,    // Ticks until the blast clears the field.
    VOLLEY_SHOOTER_JUMPED,    // Hyperspace, at the place that the ship left.
    VOLLEY_SHOOTER_SHIP_HIT,  // Lives left: 0 when the ship has fallen.
    VOLLEY_SHOOTER_REVIVED,
    VOLLEY_SHOOTER_ENEMY_HIT,    // The share of its health that is left.
    VOLLEY_SHOOTER_ENEMY_KILLED, // The radius. No seat, and none in those below.
    VOLLEY_SHOOTER_BOSS_KILLED,  // The radius.
    VOLLEY_SHOOTER_ENTRY_BEGAN,  // The entry's index in the playlist.
    VOLLEY_SHOOTER_WON,
    VOLLEY_SHOOTER_LOST,
    VOLLEY_SHOOTER_FLASH,   // (emit 'flash radius): draw a ring that grows to this radius.
    VOLLEY_SHOOTER_PHASE,   // (emit 'phase n): a boss has changed its attack.
    VOLLEY_SHOOTER_WARNING, // (emit 'warning): a boss is coming.

    // Any other (emit 'name value) is this plus the name's symbol: see bs_symbol_name.
    VOLLEY_SHOOTER_EMIT = 256
} volley_shooter_event;

// ---- The picture ----
//
// Whatever moves has (vx, vy), the way that it came in the last tick. To draw a fraction `f` of the
// way from the tick before to this one, draw it at x - vx * (1 - f). That holds across a wrap too.

typedef enum volley_shooter_shape {
    VOLLEY_SHAPE_NONE, // Not drawn: the actor that runs a wave's script, for one.
    VOLLEY_SHAPE_ORB,
    VOLLEY_SHAPE_RICE,   // An ellipse along its heading.
    VOLLEY_SHAPE_NEEDLE, // Longer and thinner.
    VOLLEY_SHAPE_DIAMOND,
    VOLLEY_SHAPE_STAR,
    VOLLEY_SHAPE_RING,
    VOLLEY_SHAPE_DRONE,   // A small enemy.
    VOLLEY_SHAPE_FIGHTER, // A winged enemy.
    VOLLEY_SHAPE_CARRIER, // A large enemy.
    VOLLEY_SHAPE_CORE,    // A boss.
    VOLLEY_SHAPE_ROCK     // A jagged outline.
} volley_shooter_shape;

typedef struct volley_shooter_kind {
    const char *name;
    volley_shooter_shape shape;
    uint32_t colour; // 0xRRGGBB
    float radius;    // Of the circle that hits.
    float size;      // The radius to draw it at.
} volley_shooter_kind;

typedef enum volley_shooter_status {
    VOLLEY_SHIP_ABSENT, // Nobody has the seat.
    VOLLEY_SHIP_FLYING,
    VOLLEY_SHIP_FALLEN, // Out of lives: it lies where it fell until the partner revives it.
    VOLLEY_SHIP_AWAY    // The player has dropped out, and nothing can touch the ship.
} volley_shooter_status;

typedef struct volley_shooter_ship {
    volley_shooter_status status;
    float x, y, vx, vy;
    float heading, turn; // `turn` is the last tick's change of heading.
    bool focused, thrusting;
    uint32_t safe_ticks; // While above 0 it cannot be hit.
    float revival;       // From 0 to 1, while the partner stays near a fallen ship.
    uint32_t lives, bombs, grazes;
    uint64_t score;
} volley_shooter_ship;

// A player's shot, or an item.
typedef struct volley_shooter_mote {
    uint32_t id;
    int32_t seat; // -1 for an item.
    float x, y, vx, vy;
} volley_shooter_mote;

typedef struct volley_shooter_enemy {
    uint32_t id;
    const volley_shooter_kind *kind;
    float x, y, vx, vy;
    float health; // From 1 down to 0; always 1 for what cannot be shot.
    float dying;  // 0 while it lives, then up to 1 in the few ticks for which its wreck remains.
    bool hurt;    // Hit in the last few ticks.
    bool boss;
} volley_shooter_enemy;

typedef struct volley_shooter_picture {
    const char *title;
    float width, height;
    uint32_t background; // 0xRRGGBB
    bool wrap;           // Ships, their shots and enemies leave by one edge and enter by the other.
    bool thrust;         // Ships turn and thrust, and are drawn as outlines.
    bool bombs;          // Ships start with bombs, and can earn them back.
    float ship_radius, graze_radius, revive_radius;

    uint32_t tick;
    volley_outcome outcome;
    uint64_t team_score;
    const char *entry_title; // Of the playlist's current entry; may be empty.
    uint32_t entry_ticks;    // Since it began.
    const char *boss_name;   // NULL when there is no boss.
    float boss_health;       // From 1 down to 0.
    const char *error;       // The latest script error, for ten seconds; otherwise NULL.

    volley_shooter_ship ships[VOLLEY_SEATS];
    const volley_shooter_mote *shots, *items;
    const volley_shooter_enemy *enemies;
    size_t shot_count, item_count, enemy_count;

    // For bs_bullets and bs_lasers. Skip the rows with BS_FLAG_HOST: those are `enemies`.
    struct bs_vm *vm;
} volley_shooter_picture;

// The picture of a game made by `volley_shooter_rules`, or NULL when out of memory. It is valid
// until that game next changes, and looking changes no state.
VOLLEY_API const volley_shooter_picture *volley_shooter_look(void *played);

// How to draw a `kind` of the VM's bullet or laser view. Never NULL, cheap enough to call for each
// bullet, and valid for as long as the picture.
VOLLEY_API const volley_shooter_kind *volley_shooter_kind_of(void *played, uint32_t symbol);

#ifdef __cplusplus
}
#endif

#endif
