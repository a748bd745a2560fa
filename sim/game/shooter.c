// The shooter's table of rules: one tick, and the director that runs the playlist.
#include "sim/game/clamp.h"
#include "sim/game/game.h"
#include "sim/rules/prefetch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const volley_pack aurora_pack, embers_pack, destroids_pack;

float game_wrap(float position, float extent) {
    if (position >= 0 && position < extent) return position;
    position = fmodf(position, extent);
    return position < 0 ? position + extent : position;
}

// ---- The director ----

static void finish(shooter *game, volley_outcome outcome) {
    game->outcome = outcome;
    game_emit(game, outcome == VOLLEY_VICTORY ? VOLLEY_SHOOTER_WON : VOLLEY_SHOOTER_LOST, 0, -1, 0,
              0, 0);
}

// An entry that cannot start is passed over, like one whose script fails.
static void start_entry(shooter *game) {
    director *d = &game->director;
    const entry_config *entry = &game->config->playlist[d->entry];
    double arguments[ENTRY_ARGUMENTS_MAX];
    for (uint32_t i = 0; i < entry->argument_count; i++) arguments[i] = entry->arguments[i];
    d->actor = UINT32_MAX;
    d->ticks = 0;
    if (bs_spawn(game->vm, entry->run, BS_NUL_TERMINATED, entry->x, entry->y, arguments,
                 entry->argument_count, entry->kind[0] ? entry->kind : NULL, BS_NUL_TERMINATED,
                 &d->actor) != BS_OK)
        presentation_note_error(game, bs_errors(game->vm, NULL)->text);
    game_emit(game, VOLLEY_SHOOTER_ENTRY_BEGAN, game->tick, -1, entry->x, entry->y,
              (float)d->entry);
}

static void direct(shooter *game) {
    director *d = &game->director;
    d->ticks++;
    if (d->actor && !bs_alive(game->vm, d->actor)) {
        d->actor = 0;
        d->rest_ticks = game->config->playlist[d->entry++].rest_ticks;
    }
    if (d->actor) return;
    if (d->rest_ticks > 0) {
        d->rest_ticks--;
    } else if (d->entry < game->config->entry_count || game->config->loop) {
        d->entry %= game->config->entry_count;
        start_entry(game);
    } else {
        finish(game, VOLLEY_VICTORY);
    }
}

// ---- The VM's tick ----

// Notes where the ships are, and shows the VM where they were.
static void show_ships(shooter *game) {
    trail *t = &game->trail;
    uint32_t length = game->config->aim_delay_ticks + 1;
    uint32_t now = game->tick % length * VOLLEY_SEATS,
             then = (game->tick + 1) % length * VOLLEY_SEATS;
    bs_target targets[VOLLEY_SEATS];
    size_t count = 0;
    for (const ship *s = game->ships; s < game->ships + VOLLEY_SEATS; s++, now++, then++) {
        t->x[now] = s->x;
        t->y[now] = s->y;
        t->vx[now] = s->vx;
        t->vy[now] = s->vy;
        t->flying[now] = s->status == VOLLEY_SHIP_FLYING;
        if (t->flying[then])
            targets[count++] = (bs_target){t->x[then], t->y[then], t->vx[then], t->vy[then]};
    }
    bs_set_targets(game->vm, targets, count);
}

static void show_bombs(shooter *game) {
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        ship *s = &game->ships[seat];
        if (s->blast_ticks > 0 && --s->blast_ticks == 0) bs_cancel(game->vm, NULL, NULL, 0);
    }
}

static uint32_t emitted_type(const shooter *game, uint32_t symbol) {
    const char *name = bs_symbol_name(game->vm, symbol);
    if (strcmp(name, "flash") == 0) return VOLLEY_SHOOTER_FLASH;
    if (strcmp(name, "phase") == 0) return VOLLEY_SHOOTER_PHASE;
    if (strcmp(name, "warning") == 0) return VOLLEY_SHOOTER_WARNING;
    return VOLLEY_SHOOTER_EMIT + symbol;
}

static void take_events(shooter *game) {
    bs_event_view view = bs_events(game->vm);
    for (size_t i = 0; i < view.count; i++) {
        const bs_event *e = &view.events[i];
        if (e->type == BS_EVENT_CANCELLED) items_drop(game, e->id, e->x, e->y);
        if (e->type == BS_EVENT_ERROR) presentation_note_error(game, e->text);
        if (e->type == BS_EVENT_EMIT)
            game_emit(game, emitted_type(game, e->symbol), e->id, -1, e->x, e->y,
                      (float)clamp(e->value, -FAR, FAR));
    }
    bs_clear_events(game->vm);
}

static bool is_defeated(const shooter *game) {
    bool fallen = false, left = false;
    for (const ship *s = game->ships; s < game->ships + VOLLEY_SEATS; s++) {
        fallen |= s->status == VOLLEY_SHIP_FALLEN;
        left |= s->status != VOLLEY_SHIP_ABSENT && s->lives > 0;
    }
    return fallen && !left;
}

// On a server, a game has left the cache since its last step, and each column would be a wait.
static void prefetch_columns(const shooter *game) {
    const shots *s = &game->shots;
    const enemies *e = &game->enemies;
    const void *const columns[] = {s->id,
                                   s->x,
                                   s->y,
                                   s->vx,
                                   s->vy,
                                   s->life,
                                   s->seat,
                                   e->id,
                                   e->health,
                                   e->seen_health,
                                   e->x,
                                   e->y,
                                   e->vx,
                                   e->vy,
                                   e->kind,
                                   e->since_hit,
                                   &game->wounds,
                                   &game->items,
                                   game->trail.x,
                                   game->trail.y,
                                   game->trail.vx,
                                   game->trail.vy,
                                   game->trail.flying,
                                   game->presentation,
                                   game->vm};
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        prefetch_bytes(columns[i], 2 * CACHE_LINE_BYTES);
}

static bool run_tick(shooter *game) {
    game->tick++;
    ships_fly(game);
    show_ships(game);
    show_bombs(game);
    enemies_show_wounds(game);
    direct(game);

    if (bs_tick(game->vm) != BS_OK) return false;
    take_events(game);
    enemies_follow(game);
    enemies_meet_players(game);
    ships_meet_bullets(game);
    items_fly(game);
    if (game->outcome == VOLLEY_RUNNING && is_defeated(game)) finish(game, VOLLEY_DEFEAT);
    return !bs_out_of_memory(game->vm);
}

static bool step(void *played, const volley_step *given) {
    shooter *game = played;
    if (game->outcome != VOLLEY_RUNNING) return true;
    prefetch_columns(game);
    game->step = given;
    const bool has_run = run_tick(game);
    return game_deliver_output(game) && has_run;
}

// ---- The table ----

static void destroy(void *played) {
    shooter *game = played;
    if (!game) return;
    bs_vm_free(game->vm);
    presentation_destroy(game->presentation);
    free(game->output.items);
    free(game->own_config);
    free(game);
}

static void *create(const void *loaded, uint64_t seed) {
    shooter *game = calloc(1, sizeof *game);
    if (!game) return NULL;
    game->content = loaded;
    game->config = &game->content->config;
    game->random = seed;
    game->vm = bs_clone(game->content->vm);
    game->presentation = presentation_create();
    bs_reseed(game->vm, seed);
    bs_set_user(game->vm, game);
    if (game->vm && game->presentation) return game;
    destroy(game);
    return NULL;
}

static volley_result result(const void *played) {
    const shooter *game = played;
    uint64_t first = game->ships[0].score, second = game->ships[1].score;
    return (volley_result){game->outcome, first + second, {first, second}};
}

static bool position(const void *played, int seat, float *x, float *y) {
    const ship *s = &((const shooter *)played)->ships[seat];
    *x = s->x;
    *y = s->y;
    return s->status != VOLLEY_SHIP_ABSENT;
}

static void stats(const void *played, volley_stat *add, void *result) {
    const shooter *game = played;
    add(result, "entries_cleared", VOLLEY_TEAM, game->director.entry);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const ship *s = &game->ships[seat];
        add(result, "lives", seat, s->lives);
        add(result, "bombs", seat, s->bombs);
        add(result, "grazes", seat, s->grazes);
        add(result, "items", seat, s->items);
    }
}

static const volley_pack *const PACKS[] = {&aurora_pack, &embers_pack, &destroids_pack, NULL};

// `version` rises with bs_sim_version too.
static const volley_rules RULES = {
    .abi = VOLLEY_RULES_ABI,
    .name = "shooter",
    .version = 1,
    .input_size = 1,
    .press_mask = {VOLLEY_SHOOTER_BOMB},
    .packs = PACKS,
    .load = content_load,
    .unload = content_unload,
    .create = create,
    .destroy = destroy,
    .step = step,
    .save = game_save,
    .restore = game_restore,
    .describe = game_describe,
    .result = result,
    .reload = content_reload,
    .position = position,
    .bot = bot_play,
    .trace = presentation_trace,
    .explain = presentation_explain,
    .add_builtins = content_add_builtins,
    .configure = settings_apply,
    .stats = stats,
    .gather = content_gather,
    .check = kinds_check,
    .sample_settings = SAMPLE_SETTINGS,
    .compiler = VOLLEY_COMPILER,
};

const volley_rules *volley_shooter_rules(void) {
    return &RULES;
}
