// The whole of the game. Volley makes a server, a client and tools of it.
#include "rules.h"

#include <bs.h>
#include <stdlib.h>
#include <string.h>
#include <volley/state.h>

enum {
    WIDTH = 320,
    BASKET_Y = 20,
    REACH = 24,
    DASH_TICKS = 10,
    MATCH_TICKS = 360,
    CAUGHT_EVENT = 1
};

// The better the players do, the faster the stars fall.
static const char SCRIPT[] =
    "(defn sky []\n"
    "  (forever\n"
    "    (fire :x (rand 320) :dir 270 :speed (+ 4 (/ (caught) 9)) :kind 'star)\n"
    "    (wait 6)))\n";

typedef struct basket {
    float x;
    uint32_t dash_ticks, caught;
} basket;

typedef struct game {
    basket baskets[VOLLEY_SEATS];
    bs_vm *vm;
} game;

// This one list gives saving, restoring, the hash, and the names in a desync report.
static void fields(volley_state *state, game *g) {
    volley_state_section(state, "baskets");
    for (uint32_t seat = 0; seat < VOLLEY_SEATS; seat++) {
        basket *b = &g->baskets[seat];
        volley_state_row(state, seat);
        volley_state_f32(state, "x", &b->x, 0, WIDTH);
        volley_state_u32(state, "caught", &b->caught, UINT32_MAX);
#ifndef PLANT_BUG
        volley_state_u32(state, "dash_ticks", &b->dash_ticks, DASH_TICKS);
#endif
    }
    volley_state_vm(state, g->vm);
}

VOLLEY_STATE_FUNCTIONS(game, fields)

static void caught(bs_call *call) {
    const game *g = bs_call_user(call);
    bs_return_number(call, g ? g->baskets[0].caught + g->baskets[1].caught : 0);
}

static bool add_builtins(bs_vm *vm) {
    static const bs_builtin BUILTIN = {"caught", "", "How many stars the team has.", caught};
    return bs_add_builtins(vm, &BUILTIN, 1) == BS_OK;
}

static void destroy(void *played) {
    bs_vm_free(((game *)played)->vm);
    free(played);
}

static void *create(const void *content, uint64_t seed) {
    game *g = calloc(1, sizeof *g);
    (void)content;
    if (!g) return NULL;
    g->vm = bs_vm_new(seed, NULL);
    bs_set_user(g->vm, g);
    bs_set_bounds(g->vm, 0, 0, WIDTH, 240);
    if (add_builtins(g->vm) && bs_load(g->vm, SCRIPT, sizeof SCRIPT - 1) == BS_OK &&
        bs_spawn(g->vm, "sky", BS_NUL_TERMINATED, 0, 240, NULL, 0, NULL, 0, NULL) == BS_OK)
        return g;
    destroy(g);
    return NULL;
}

static void slide(basket *b, const uint8_t *bytes) {
    starcatch_input input;
    memcpy(&input, bytes, sizeof input);
    b->dash_ticks = input.dashes & 1 ? DASH_TICKS : b->dash_ticks - (b->dash_ticks > 0);
    b->x += (float)input.stick * (b->dash_ticks > 0 ? 0.1F : 0.04F);
    b->x = b->x < 0 ? 0 : b->x > WIDTH ? WIDTH : b->x;
}

// A kill ends the view, so a basket takes one star a tick.
static void catch_star(game *g, int seat, const volley_step *tick) {
    basket *b = &g->baskets[seat];
    bs_bullet_view stars = bs_bullets(g->vm);
    for (size_t i = 0; i < stars.count; i++) {
        if (stars.y[i] > BASKET_Y || stars.x[i] < b->x - REACH || stars.x[i] > b->x + REACH)
            continue;
        const volley_event event = {CAUGHT_EVENT, stars.ids[i], seat, stars.x[i], stars.y[i], 0};
        if (tick->emit) tick->emit(tick->listener, &event);
        bs_kill(g->vm, stars.ids[i]);
        b->caught++;
        return;
    }
}

static bool step(void *played, const volley_step *tick) {
    game *g = played;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        if (tick->presence[seat] != VOLLEY_SEAT_PLAYING) continue;
        slide(&g->baskets[seat], tick->input[seat]);
        catch_star(g, seat, tick);
    }
    bs_clear_events(g->vm);
    return bs_tick(g->vm) == BS_OK;
}

static volley_result result(const void *played) {
    const game *g = played;
    uint64_t first = g->baskets[0].caught, second = g->baskets[1].caught;
    return (volley_result){bs_tick_count(g->vm) < MATCH_TICKS ? VOLLEY_RUNNING : VOLLEY_VICTORY,
                           first + second,
                           {first, second}};
}

const volley_rules starcatch_rules = {
    .abi = VOLLEY_RULES_ABI,
    .name = "starcatch",
    .version = 1,
    .input_size = sizeof(starcatch_input),
    .press_mask = {[offsetof(starcatch_input, dashes)] = 1},
    .create = create,
    .destroy = destroy,
    .step = step,
    .save = game_save,
    .restore = game_restore,
    .describe = game_describe,
    .result = result,
    .add_builtins = add_builtins,
};
