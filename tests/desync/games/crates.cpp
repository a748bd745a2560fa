// A game on Box2D, whose state is in a vector: crates that spin and slide. Each tick builds its
// world from the state.
#include "volley/state.h"

#include <box2d/box2d.h>
#include <cmath>
#include <vector>

#ifndef PUSH
#define PUSH 3
#endif

namespace {

constexpr uint32_t CRATES_MAX = 6;
const volatile uint8_t LEVEL[] = {1, 2, PUSH, 4};

struct crate {
    float x, y, angle;
};

struct crates {
    uint32_t tick = 0;
    std::vector<crate> all;
};

void fields(volley_state *state, crates *game) {
    auto count = static_cast<uint32_t>(game->all.size());
    volley_state_u32(state, "tick", &game->tick, UINT32_MAX);
    volley_state_u32(state, "count", &count, CRATES_MAX);
    game->all.resize(count);
    volley_state_section(state, "crates");
    for (uint32_t i = 0; i < count; i++) {
        volley_state_row(state, i);
        volley_state_f32(state, "x", &game->all[i].x, -1e6F, 1e6F);
        volley_state_f32(state, "y", &game->all[i].y, -1e6F, 1e6F);
        volley_state_f32(state, "angle", &game->all[i].angle, -1e6F, 1e6F);
    }
}

VOLLEY_STATE_FUNCTIONS(crates, fields)

// The game calls `sin` on every tick, and Box2D's `b2Rot` calls `sinf` and `cosf`.
void move(crate &moved, uint32_t tick) {
    b2World world({0, 0});
    b2BodyDef definition;
    definition.type = b2_dynamicBody;
    definition.position = {moved.x, moved.y};
    definition.angle = moved.angle;
    definition.angularVelocity = static_cast<float>(2 + sin(tick * 0.1));
    b2Body *body = world.CreateBody(&definition);
    world.Step(1.0F / VOLLEY_TICK_HZ, 1, 1);
    b2Vec2 push =
        b2Mul(b2Rot(body->GetAngle()), b2Vec2{static_cast<float>(LEVEL[tick / 8 % 4]), 0});
    moved = {push.x, push.y, body->GetAngle()};
}

bool step(void *played, const volley_step * /*inputs*/) {
    auto *game = static_cast<crates *>(played);
    if (game->tick++ % 4 == 0 && game->all.size() < CRATES_MAX) game->all.push_back({});
    for (crate &each : game->all) move(each, game->tick);
    return true;
}

} // namespace

const volley_rules *volley_game() {
    static volley_rules rules;
    rules.abi = VOLLEY_RULES_ABI;
    rules.name = "crates";
    rules.version = 1;
    rules.input_size = 1;
    rules.create = [](const void *, uint64_t) -> void * { return new crates; };
    rules.destroy = [](void *game) { delete static_cast<crates *>(game); };
    rules.step = step;
    rules.save = crates_save;
    rules.restore = crates_restore;
    rules.describe = crates_describe;
    return &rules;
}
