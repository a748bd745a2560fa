// Crates: two tanks shoot at a heap of crates that a paddle stirs, on Box2D.
//
// It is written as a single-player game would be. It keeps its world and its containers in globals,
// and calls `rand` and libm. The pack `maps` loads 8 MB of terrain, and the setting `ticks` is the
// length of a match.
#include "maps.h"

#include <box2d/box2d.h>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>
#include <volley/json.h>

namespace {

enum { LEFT = 1, RIGHT = 2, JUMP = 4, FIRE = 8 };
enum { CRATE_BROKEN_EVENT = 1 };

constexpr size_t CRATES = 150;
constexpr uint32_t RELOAD_TICKS = 8, SHELL_TICKS = 90, DIG_EVERY_TICKS = 120;
constexpr float HALF_WIDTH = 20, HEIGHT = 30;

struct Tank {
    b2Body *body = nullptr;
    std::string player;
    uint32_t reload_ticks = 0, score = 0;
};

struct Crate {
    uint32_t id;
    int health;
    std::string material;
};

struct Shell {
    b2Body *body;
    uint32_t last_tick;
};

struct Hit {
    b2Body *crate;
    int seat;
};

// What a front end draws of one body.
struct Sprite {
    float x, y, angle;
};

std::unique_ptr<b2World> world;
Tank tanks[VOLLEY_SEATS];
std::unordered_map<b2Body *, Crate> crates; // Its order depends on addresses.
std::deque<Shell> shells;
std::vector<Hit> hits;
std::map<std::string, uint32_t> broken_by_material;
std::vector<Sprite> sprites;
uint32_t tick, next_crate_id;
int32_t match_ticks;

float random_between(float low, float high) {
    return low + (high - low) * static_cast<float>(rand() % 1000) / 1000; // NOLINT(cert-msc30-c)
}

class HitListener : public b2ContactListener {
    void BeginContact(b2Contact *contact) override {
        b2Body *first = contact->GetFixtureA()->GetBody();
        b2Body *second = contact->GetFixtureB()->GetBody();
        if (first->IsBullet()) std::swap(first, second);
        if (second->IsBullet() && crates.count(first))
            hits.push_back({first, static_cast<int>(second->GetUserData().pointer)});
    }
} hit_listener;

b2Body *add_body(b2BodyType type, b2Vec2 position, const b2Shape &shape, float density) {
    b2BodyDef definition;
    definition.type = type;
    definition.position = position;
    b2Body *body = world->CreateBody(&definition);
    body->CreateFixture(&shape, density);
    return body;
}

b2PolygonShape box(float half_width, float half_height) {
    b2PolygonShape shape;
    shape.SetAsBox(half_width, half_height);
    return shape;
}

b2CircleShape circle(float radius) {
    b2CircleShape shape;
    shape.m_radius = radius;
    return shape;
}

void add_crate() {
    const float x = random_between(1 - HALF_WIDTH, HALF_WIDTH - 1);
    const float y = random_between(HEIGHT / 3, HEIGHT - 1), size = random_between(0.3F, 0.6F);
    const bool is_iron = ++next_crate_id % 4 == 0;
    b2Body *body = add_body(b2_dynamicBody, {x, y}, box(size, size), is_iron ? 3 : 1);
    crates[body] = {next_crate_id, is_iron ? 3 : 1, is_iron ? "iron" : "wood"};
}

void *create(const void *, uint64_t seed) {
    srand(static_cast<unsigned>(seed));
    tick = next_crate_id = 0;
    match_ticks = 60 * VOLLEY_TICK_HZ;
    world = std::make_unique<b2World>(b2Vec2(0, -10));
    world->SetContactListener(&hit_listener);
    for (float y : {-1.0F, HEIGHT + 1}) add_body(b2_staticBody, {0, y}, box(HALF_WIDTH + 2, 1), 0);
    for (float x : {-HALF_WIDTH - 1, HALF_WIDTH + 1})
        add_body(b2_staticBody, {x, HEIGHT / 2}, box(1, HEIGHT / 2), 0);
    add_body(b2_kinematicBody, {0, 6}, box(5.5F, 0.3F), 0)->SetAngularVelocity(1);
    while (crates.size() < CRATES) add_crate();
    return world.get();
}

void destroy(void *) {
    for (Tank &tank : tanks) tank = {};
    crates.clear();
    shells.clear();
    broken_by_material.clear();
    world.reset();
}

bool configure(void *, const char *settings, volley_error *error) {
    return volley_json_integer(settings, "ticks", 1, 1000000, &match_ticks, error);
}

void join(void *, int seat, const volley_player *player) {
    Tank &tank = tanks[seat];
    tank.player = player->name;
    if (tank.body) return;
    tank.body = add_body(b2_dynamicBody, {seat ? 12.0F : -12.0F, 1}, circle(1), 4);
}

void fire(int seat) {
    Tank &tank = tanks[seat];
    const float angle = b2_pi / 2 + 1.4F * std::sin(static_cast<float>(tick + 40 * seat) / 25);
    const b2Vec2 direction(std::cos(angle), std::sin(angle));
    b2Body *body =
        add_body(b2_dynamicBody, tank.body->GetPosition() + 1.3F * direction, circle(0.2F), 8);
    body->SetBullet(true);
    body->SetLinearVelocity(30 * direction);
    body->GetUserData().pointer = seat;
    shells.push_back({body, tick + SHELL_TICKS});
    tank.reload_ticks = RELOAD_TICKS;
}

void drive(int seat, uint8_t input) {
    Tank &tank = tanks[seat];
    const b2Vec2 place = tank.body->GetPosition();
    const int column = static_cast<int>(3 * (place.x + HALF_WIDTH));
    const int row = static_cast<int>(3 * place.y);
    const float grip = 200 + static_cast<float>(maps_tile(tick, column, row));
    const float push = static_cast<float>(!!(input & RIGHT) - !!(input & LEFT));
    tank.body->ApplyForceToCenter({grip * push, input & JUMP && place.y < 8 ? 300.0F : 0}, true);
    if (tick % DIG_EVERY_TICKS == 0) maps_dig(tick, column, row);
    if (tank.reload_ticks > 0) tank.reload_ticks--;
    if (input & FIRE && tank.reload_ticks == 0) fire(seat);
}

void damage(const Hit &hit, const volley_step *inputs) {
    const auto found = crates.find(hit.crate);
    if (found == crates.end() || --found->second.health > 0) return;
    const b2Vec2 place = hit.crate->GetPosition();
    const volley_event event = {
        CRATE_BROKEN_EVENT, found->second.id, hit.seat, place.x, place.y, 0};
    if (inputs->emit) inputs->emit(inputs->listener, &event);
    tanks[hit.seat].score++;
    broken_by_material[found->second.material]++;
    world->DestroyBody(hit.crate);
    crates.erase(found);
}

// A gust lifts whichever crate comes first in the table.
void blow() {
    crates.begin()->first->ApplyLinearImpulseToCenter({random_between(-4, 4), 8}, true);
}

bool step(void *, const volley_step *inputs) {
    tick++;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        if (inputs->presence[seat] == VOLLEY_SEAT_PLAYING && tanks[seat].body)
            drive(seat, inputs->input[seat][0]);
    if (tick % 30 == 0) blow();
    world->Step(1.0F / VOLLEY_TICK_HZ, 8, 3);
    for (const Hit &hit : hits) damage(hit, inputs);
    hits.clear();
    for (; !shells.empty() && shells.front().last_tick <= tick; shells.pop_front())
        world->DestroyBody(shells.front().body);
    if (crates.size() < CRATES) add_crate();
    return true;
}

volley_result result(const void *) {
    return {tick < static_cast<uint32_t>(match_ticks) ? VOLLEY_RUNNING : VOLLEY_VICTORY,
            tanks[0].score + tanks[1].score,
            {tanks[0].score, tanks[1].score}};
}

void stats(const void *, volley_stat *add, void *report) {
    for (const auto &broken : broken_by_material)
        add(report, broken.first.c_str(), VOLLEY_TEAM, broken.second);
}

bool position(const void *, int seat, float *x, float *y) {
    if (!tanks[seat].body) return false;
    *x = tanks[seat].body->GetPosition().x;
    *y = tanks[seat].body->GetPosition().y;
    return true;
}

void bot(void *, int seat, uint64_t seed, uint32_t bot_tick, uint8_t *input) {
    const uint64_t phase = (bot_tick / 20 + seed * 7 + seat) * 0x9E3779B97F4A7C15U;
    input[0] = static_cast<uint8_t>(phase >> 61) | (phase >> 58 & 3 ? FIRE : 0);
}

} // namespace

// For front ends. Drawing fills a vector and uses `rand`, as a single-player game's might.
extern "C" VOLLEY_EXPORT uint32_t crates_count(void *) {
    return static_cast<uint32_t>(crates.size());
}

extern "C" VOLLEY_EXPORT const Sprite *crates_draw(void *, float shake) {
    sprites.clear();
    for (const auto &crate : crates) {
        const b2Vec2 place = crate.first->GetPosition();
        sprites.push_back(
            {place.x + random_between(-shake, shake), place.y, crate.first->GetAngle()});
    }
    return sprites.data();
}

const volley_rules *volley_game(void) {
    static const volley_file MAPS_FILE = {"maps", reinterpret_cast<const uint8_t *>(""), 0};
    static const volley_pack PLAIN = {"plain", nullptr, 0}, MAPS = {"maps", &MAPS_FILE, 1};
    static const volley_pack *const PACKS[] = {&PLAIN, &MAPS, nullptr};
    static volley_rules rules;
    rules.abi = VOLLEY_RULES_ABI;
    rules.name = "crates";
    rules.version = 1;
    rules.input_size = 1;
    rules.packs = PACKS;
    rules.load = maps_load;
    rules.unload = free;
    rules.create = create;
    rules.destroy = destroy;
    rules.configure = configure;
    rules.join = join;
    rules.step = step;
    rules.result = result;
    rules.stats = stats;
    rules.position = position;
    rules.bot = bot;
    return &rules;
}
