-- volley-client, as C declares it. The C headers say what every field means.
local ffi = require("ffi")

ffi.cdef([[
typedef struct volley_client volley_client;
typedef struct volley_module volley_module;
typedef struct volley_session volley_session;
typedef struct volley_replay volley_replay;

typedef struct volley_error { char message[1024]; } volley_error;
typedef struct volley_event { uint32_t type, id; int32_t seat; float x, y, value; } volley_event;
typedef struct volley_result { int outcome; uint64_t team_score, score[4]; } volley_result;
typedef struct volley_player { const char *name, *data; } volley_player;
typedef struct volley_value { int64_t integer; double real; } volley_value;

/* The table, as far as the last field that this binding reads. */
typedef struct volley_rules {
    uint32_t abi;
    const char *name;
    uint32_t version;
    size_t input_size;
    uint8_t press_mask[32];
    void *packs, *load, *unload, *create, *destroy, *step, *save, *restore, *describe;
    void *result, *reload, *position;
    void (*bot)(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *input);
    void *trace, *explain, *add_builtins, *configure, *join, *stats, *gather, *check;
    void *sample_settings, *sample_player_data, *build, *compiler;
    uint32_t seats;
    void *command;
    size_t (*bot_command)(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *bytes);
} volley_rules;

typedef struct volley_session_options {
    size_t size;
    int seat;
    uint32_t window_ticks;
    int input_delay_ticks;
    uint32_t history_ticks, give_up_ms;
    const char *match, *player, *token;
    uint8_t ticket[16];
    void *user;
    void (*input)(void *user, void *game, uint32_t tick, uint8_t *input);
    void (*event)(void *user, const volley_event *event, uint32_t tick, int certainty);
    void (*stepped)(void *user, void *game, uint32_t tick, uint32_t ticks_left);
    void (*confirmed)(void *user, uint32_t tick, uint64_t hash);
    const char *pack, *settings, *player_data;
    uint64_t seed;
    bool has_seed;
    void (*other_input)(void *user, void *game, int seat, uint32_t tick, uint8_t *input);
    void (*print)(void *user, const char *line);
    int intent;
    uint32_t seats, min_players;
    const volley_player *guests;
    size_t guest_count;
    const uint8_t *save;
    size_t save_size;
    const char *pack_folder, *cache_folder;
    bool has_files;
    void *downloaded;
} volley_session_options;

typedef struct volley_status {
    int phase, seat;
    bool paused;
    int presence[4];
    volley_result result;
    const char *message;
    uint32_t tick, confirmed_tick;
    uint64_t confirmed_hash;
    bool desynced;
    float correction_x[4], correction_y[4], round_trip_ms, loss;
    uint32_t input_delay_ticks, rollback_ticks, rollbacks, max_rollback;
    uint32_t stalled_ticks, replaced_inputs, desyncs, resyncs, reconnects;
    uint64_t bytes_up, bytes_down;
    volley_result confirmed_result;
    uint64_t instance, seed;
    const char *pack, *settings, *players[4], *refusal, *server;
    int seats, guest_count, guest_seats[3];
    uint32_t pending_commands;
    const char *command_error;
    uint32_t downloaded_bytes, download_bytes;
} volley_status;

typedef struct volley_replay_status {
    uint32_t tick, tick_count;
    bool paused;
    int presence[4];
    const char *players[4], *match, *pack, *settings;
    uint64_t instance, seed, started_unix_s;
    volley_result result;
    bool cut_short, damaged;
    const char *message;
    int seats;
    uint64_t continues;
} volley_replay_status;

volley_module *volley_module_open(const char *name, volley_error *);
const volley_rules *volley_module_rules(const volley_module *);
const char *volley_module_loaded_path(const volley_module *);

volley_client *volley_client_open(const volley_rules *, const char *address,
                                  const volley_session_options *, volley_error *);
volley_client *volley_client_open_offline(const volley_rules *, const volley_session_options *,
                                          volley_error *);
void volley_client_close(volley_client *);
void volley_client_update(volley_client *);
volley_session *volley_client_session(const volley_client *);
float volley_client_fraction(const volley_client *);
const uint8_t *volley_client_ticket(const volley_client *);
bool volley_client_log_hashes(volley_client *, const char *path, volley_error *);

void volley_session_defaults(volley_session_options *, size_t size);
void volley_session_pause(volley_session *, bool paused);
bool volley_session_command(volley_session *, int seat, const uint8_t *bytes, size_t size);
const uint8_t *volley_session_save(volley_session *, size_t *size, volley_error *);
const volley_status *volley_session_status(const volley_session *);
void *volley_session_game(const volley_session *);

volley_replay *volley_replay_open(const volley_rules *, const uint8_t *bytes, size_t size, volley_error *);
void volley_replay_close(volley_replay *);
bool volley_replay_step(volley_replay *, void (*event)(void *user, const volley_event *), void *user,
                        volley_error *);
bool volley_replay_seek(volley_replay *, uint32_t tick, volley_error *);
const uint8_t *volley_replay_save(volley_replay *, size_t *size, volley_error *);
const volley_replay_status *volley_replay_get_status(const volley_replay *);
void *volley_replay_game(const volley_replay *);

size_t volley_script_call(const volley_rules *, void *game, const char *function, const char *arguments,
    char *json, size_t capacity, volley_error *);
uint32_t volley_sandbox_address(const volley_rules *, void *game);
bool volley_sandbox_call(const volley_rules *, void *game, const char *name, const volley_value *arguments,
                         size_t count, volley_value *result, volley_error *);
bool volley_sandbox_read(const volley_rules *, void *game, uint32_t address, void *bytes, size_t size,
                         volley_error *);
bool volley_sandbox_write(const volley_rules *, void *game, uint32_t address, const void *bytes, size_t size,
                          volley_error *);
]])

return ffi.load("volley-client")
