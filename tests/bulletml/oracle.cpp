// The game that libbulletml is given, with the choices that docs/authoring.md lists.
#include "tests/bulletml/oracle.h"

#include <algorithm>
#include <bulletml/bulletmlparser.h>
#include <bulletml/bulletmlrunner.h>
#include <cmath>
#include <memory>

// This one needs the others first.
#include <bulletml/bulletmlparser-tinyxml.h>

// libbulletml leaks a `repeat` that has not ended.
extern "C" const char *__lsan_default_suppressions() { // NOLINT: the sanitizer chose the name.
    return "leak:libbulletml.so";
}

static const double DEGREE = M_PI / 180;

struct body : oracle_body {
    double drift_x = 0, drift_y = 0;
    bool gone = false;
    std::unique_ptr<BulletMLRunner> runner;
};

struct oracle {
    std::unique_ptr<BulletMLParser> parser;
    std::vector<std::unique_ptr<body>> bodies;
    oracle_random *draw;
    double rank, target_x, target_y;
    uint32_t last_id;
    int turn;

    body &add(double x, double y, double direction, double speed) {
        bodies.push_back(std::make_unique<body>());
        static_cast<oracle_body &>(*bodies.back()) = {++last_id, x, y, direction, speed};
        return *bodies.back();
    }
};

// The library runs on to the next wait after a vanish, so a body that is gone fires nothing.
class runner : public BulletMLRunner {
    oracle &game;
    body &self;

  public:
    template <typename source>
    runner(source *from, oracle &in, body &of) : BulletMLRunner(from), game(in), self(of) {
    }

    double getBulletDirection() override {
        return self.direction - 360 * floor(self.direction / 360);
    }
    double getAimDirection() override {
        return atan2(game.target_x - self.x, self.y - game.target_y) / DEGREE;
    }
    void createSimpleBullet(double direction, double speed) override {
        if (!self.gone) game.add(self.x, self.y, direction, speed);
    }
    void createBullet(BulletMLState *state, double direction, double speed) override {
        if (self.gone) return delete state;
        body &shot = game.add(self.x, self.y, direction, speed);
        shot.runner = std::make_unique<runner>(state, game, shot);
    }

    // clang-format off
    double getBulletSpeed() override { return self.speed; }
    double getBulletSpeedX() override { return self.drift_x; }
    double getBulletSpeedY() override { return self.drift_y; }
    double getDefaultSpeed() override { return 1; }
    double getRank() override { return game.rank; }
    double getRand() override { return game.draw(self.id); }
    int getTurn() override { return game.turn; }
    void doVanish() override { self.gone = true; }
    void doChangeDirection(double direction) override { self.direction = direction; }
    void doChangeSpeed(double speed) override { self.speed = speed; }
    void doAccelX(double speed) override { self.drift_x = speed; }
    void doAccelY(double speed) override { self.drift_y = speed; }
    // clang-format on
};

oracle *oracle_open(const char *path, double rank, double x, double y, oracle_random *draw) {
    auto *game = new oracle();
    game->parser = std::make_unique<BulletMLParserTinyXML>(path);
    game->draw = draw;
    game->rank = rank;
    game->parser->build();
    body &emitter = game->add(x, y, 180, 0);
    emitter.runner = std::make_unique<runner>(game->parser.get(), *game, emitter);
    return game;
}

void oracle_close(oracle *game) {
    delete game;
}

void oracle_tick(oracle *game, double target_x, double target_y) {
    auto &bodies = game->bodies;
    game->target_x = target_x;
    game->target_y = target_y;
    for (size_t i = 0, older = bodies.size(); i < older; i++)
        if (bodies[i]->runner && !bodies[i]->gone) bodies[i]->runner->run();
    for (auto &b : bodies) {
        b->x += b->speed * sin(b->direction * DEGREE) + b->drift_x;
        b->y += b->drift_y - b->speed * cos(b->direction * DEGREE);
    }
    auto gone = [](const std::unique_ptr<body> &b) { return b->gone; };
    bodies.erase(std::remove_if(bodies.begin() + 1, bodies.end(), gone), bodies.end());
    game->turn++;
}

const oracle_body *oracle_shot(const oracle *game, size_t index) {
    return index + 1 < game->bodies.size() ? game->bodies[index + 1].get() : nullptr;
}
