// The HTTP ports: listening, accepting, and sharing out the descriptors.
#include "server/http/web.h"

#include "host/system/clock.h"
#include "host/system/file.h"
#include "server/http/exchange.h"
#include "server/http/health.h"
#include "server/server.h"
#include "server/transport/connection.h"

#include <netinet/tcp.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    DESCRIPTORS_WANTED = 16384, // Enough for the most players and spectators that a server takes.
    DESCRIPTORS_OWN = 64,       // For ENet, the data folder, Redis, webhooks and the loop itself.
    DESCRIPTORS_LEAST = 2 * DESCRIPTORS_OWN,
    CONNECTIONS_MAX = 1024,
    EVICTION_IDLE_MS = 500, // A full port closes a connection this idle, to take a new one.

    ACCEPT_PAUSE_MS = 20,
    HANDSHAKE_INTERVAL_US = 5000, // A handshake takes about a millisecond from the matches.
    HANDSHAKE_BURST = 8,
    TLS_LOOK_MS = 500,
};

// ---- Descriptors ----

// A request may hold two: its socket, and a file that it is sent. WebSockets get what is left, so
// however many come, the health check is answered and the journals are written.
static bool share_descriptors(struct web *web, int64_t max_matches, volley_error *error) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, DESCRIPTORS_WANTED));
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur < DESCRIPTORS_LEAST)
        return volley_fail(error, "the server needs %d open files; raise `ulimit -n`",
                           DESCRIPTORS_LEAST);

    const size_t shared = MIN(limit.rlim_cur, DESCRIPTORS_WANTED) - DESCRIPTORS_OWN;
    const size_t port_count = web->options->has_admin_port ? 2 : 1;
    web->connections_max = MIN(shared / 8, CONNECTIONS_MAX);
    web->websockets_max = shared - 2 * port_count * web->connections_max;
    web->websockets_kept_for_players =
        MIN((size_t)max_matches * VOLLEY_SEATS + UNJOINED_MAX, web->websockets_max / 2);
    return true;
}

bool web_takes_spectator(const struct web *web) {
    return web->websockets.count + web->websockets_kept_for_players <= web->websockets_max;
}

// ---- Accepting ----

static void on_callers(uv_poll_t *poll, int status, int events);

static void resume_accepting(uv_timer_t *pause) {
    struct web_port *port = pause->data;
    uv_poll_start(&port->poll, UV_READABLE, on_callers);
}

// Meanwhile callers wait in the kernel's queue.
static void pause_accepting(struct web_port *port) {
    uv_poll_stop(&port->poll);
    uv_timer_start(&port->pause, resume_accepting, ACCEPT_PAUSE_MS, 0);
}

static bool make_room(struct web_port *port) {
    if (port->tls &&
        !rate_limit_take(&port->handshakes, clock_now_us(), HANDSHAKE_INTERVAL_US, HANDSHAKE_BURST))
        return false;
    if (port->connections.count < port->server->web.connections_max) return true;
    return tcp_list_evict(&port->connections, EVICTION_IDLE_MS);
}

// One caller a turn, so that room is made only for one who is there.
static void on_callers(uv_poll_t *poll, int status, int events) {
    (void)events;
    struct web_port *port = poll->data;
    const bool has_room = status == 0 && make_room(port);
    const int caller = has_room ? accept4(port->socket, NULL, NULL, SOCK_CLOEXEC) : -1;
    if (caller < 0) {
        pause_accepting(port);
        return;
    }
    setsockopt(caller, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct tcp_stream *stream = tcp_open(poll->loop, caller, port->tls ? port->tls->context : NULL);
    if (stream) exchange_begin(port, stream);
}

// ---- Opening and closing ----

static bool listen_at(struct web_port *port, const char *host, int number) {
    struct sockaddr_in address;
    uv_ip4_addr(host, number, &address);
    setsockopt(port->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(port->socket, (struct sockaddr *)&address, sizeof address) != 0) return false;
    if (listen(port->socket, SOMAXCONN) != 0) return false;
    getsockname(port->socket, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    port->number = ntohs(address.sin_port);
    return true;
}

static bool open_port(struct server *server, struct web_port *port, const char *flag,
                      const char *host, int number, volley_error *error) {
    port->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (port->socket < 0 || !listen_at(port, host, number) ||
        uv_poll_init_socket(&server->loop, &port->poll, port->socket) != 0) {
        volley_fail(error, "%s: cannot listen on TCP %s:%d%s%s", flag, host, number,
                    errno == EADDRINUSE ? "; is it in use?" : ": ",
                    errno == EADDRINUSE ? "" : strerror(errno));
        if (port->socket >= 0) close(port->socket);
        return false;
    }
    port->server = server;
    tcp_list_init(&port->connections);
    uv_timer_init(&server->loop, &port->pause);
    port->poll.data = port->pause.data = port;
    resume_accepting(&port->pause);
    return true;
}

static void close_port(struct web_port *port) {
    if (!port->server) return;
    tcp_list_close(&port->connections);
    uv_close((uv_handle_t *)&port->poll, NULL);
    uv_close((uv_handle_t *)&port->pause, NULL);
    close(port->socket);
    port->server = NULL;
}

static bool open_ports(struct server *server, volley_error *error) {
    struct web *web = &server->web;
    const struct web_options *wanted = web->options;
    web->public_port.scopes = SCOPE_HEALTH | SCOPE_PLAYERS;
    if (!wanted->has_admin_port) web->public_port.scopes |= SCOPE_OPERATORS;
    web->public_port.tls = wanted->certificate_file ? &web->tls : NULL;
    if (!open_port(server, &web->public_port, "--http-port", wanted->bind,
                   (int)server->settings.http_port, error))
        return false;
    if (!wanted->has_admin_port) return true;
    web->admin_port.scopes = SCOPE_HEALTH | SCOPE_OPERATORS;
    web->admin_port.tls = wanted->admin_tls ? &web->tls : NULL;
    return open_port(server, &web->admin_port, "--admin-port", wanted->admin_bind,
                     (int)wanted->admin_port, error);
}

static void on_tls_timer(uv_timer_t *timer) {
    tls_look(timer->data);
}

static bool start_tls(struct web *web, uv_loop_t *loop, volley_error *error) {
    if (!tls_open(&web->tls, web->options, error)) return false;
    uv_timer_init(loop, &web->tls_timer);
    web->tls_timer.data = &web->tls;
    uv_timer_start(&web->tls_timer, on_tls_timer, TLS_LOOK_MS, TLS_LOOK_MS);
    return true;
}

// The folder is found from the program's own place, so an installed tree can be moved.
static void find_installed_root(char root[PATH_MAX]) {
    static const char *const PLACES[] = {"../share/volley/web", "clients/web"};
    char program[PATH_MAX];
    size_t size = sizeof program;
    char *slash = uv_exepath(program, &size) == 0 ? strrchr(program, '/') : NULL;
    if (slash) *slash = '\0';
    for (size_t i = 0; slash && i < sizeof PLACES / sizeof *PLACES; i++)
        if (file_join(root, program, PLACES[i], NULL) && file_is_folder(root)) return;
    root[0] = '\0';
}

bool web_open(struct server *server, int *port, volley_error *error) {
    const struct settings *settings = &server->settings;
    struct web *web = &server->web;
    web->options = &settings->web;
    tcp_list_init(&web->websockets);
    if (settings->web_root && !file_is_folder(settings->web_root))
        return volley_fail(error, "--web-root: %s is not a folder", settings->web_root);
    if (settings->web_root)
        snprintf(web->root, sizeof web->root, "%s", settings->web_root);
    else
        find_installed_root(web->root);

    if (!share_descriptors(web, settings->max_matches, error)) return false;
    if (web->options->certificate_file && !start_tls(web, &server->loop, error)) return false;
    if (!open_ports(server, error)) return false;
    *port = web->public_port.number;
    health_note_address(web->options, *port);
    return true;
}

void web_describe(const struct web *web, cJSON *line) {
    cJSON_AddStringToObject(line, "http_bind", web->options->bind);
    cJSON_AddBoolToObject(line, "tls", web->tls.context != NULL);
    if (!web->options->has_admin_port) return;
    cJSON_AddStringToObject(line, "admin_bind", web->options->admin_bind);
    cJSON_AddNumberToObject(line, "admin_port", web->admin_port.number);
}

void web_close(struct web *web) {
    close_port(&web->public_port);
    close_port(&web->admin_port);
    tcp_list_close(&web->websockets);
    if (web->tls.context) uv_close((uv_handle_t *)&web->tls_timer, NULL);
    tls_close(&web->tls);
}
