// The HTTP ports: listening, accepting, and sharing out the descriptors.
#include "server/http/web.h"

#include "host/system/clock.h"
#include "host/system/file.h"
#include "server/http/exchange.h"
#include "server/http/health.h"

#include <netinet/tcp.h>
#include <openssl/ssl.h>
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
};

// ---- Descriptors ----

// A request may hold two: its socket, and a file that it is sent. WebSockets get what is left, so
// however many come, the health check is answered and the journals are written.
static bool share_descriptors(struct web *web, size_t max_players, volley_error *error) {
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
    web->websockets.max = shared - 2 * port_count * web->connections_max;
    web->websockets.kept_for_players =
        MIN(max_players + WEBSOCKETS_UNJOINED_MAX, web->websockets.max / 2);
    return true;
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
    if (port->connections.count < port->web->connections_max) return true;
    return tcp_list_evict(&port->connections, EVICTION_IDLE_MS);
}

// One caller a turn, so that room is made only for one who is there.
static void on_callers(uv_poll_t *poll, int status, int events) {
    (void)events;
    struct web_port *port = poll->data;
    const bool has_room = status == 0 && make_room(port);
    struct sockaddr_in from = {0};
    socklen_t size = sizeof from;
    const int caller =
        has_room ? accept4(port->socket, (struct sockaddr *)&from, &size, SOCK_CLOEXEC) : -1;
    if (caller < 0) {
        pause_accepting(port);
        return;
    }
    setsockopt(caller, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct tcp_stream *stream = tcp_open(poll->loop, caller, ntohl(from.sin_addr.s_addr),
                                         port->tls ? port->tls->context : NULL);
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

static bool open_port(struct web *web, uv_loop_t *loop, struct web_port *port, const char *flag,
                      const char *host, int number, volley_error *error) {
    port->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (port->socket < 0 || !listen_at(port, host, number) ||
        uv_poll_init_socket(loop, &port->poll, port->socket) != 0) {
        volley_fail(error, "%s: cannot listen on TCP %s:%d%s%s", flag, host, number,
                    errno == EADDRINUSE ? "; is it in use?" : ": ",
                    errno == EADDRINUSE ? "" : strerror(errno));
        if (port->socket >= 0) close(port->socket);
        return false;
    }
    port->web = web;
    tcp_list_init(&port->connections);
    uv_timer_init(loop, &port->pause);
    port->poll.data = port->pause.data = port;
    resume_accepting(&port->pause);
    return true;
}

static void close_port(struct web_port *port) {
    if (!port->web) return;
    tcp_list_close(&port->connections);
    uv_close((uv_handle_t *)&port->poll, NULL);
    uv_close((uv_handle_t *)&port->pause, NULL);
    close(port->socket);
    port->web = NULL;
}

static bool open_ports(struct web *web, uv_loop_t *loop, volley_error *error) {
    const struct web_options *wanted = web->options;
    web->public_port.scopes = SCOPE_HEALTH | SCOPE_PLAYERS;
    if (!wanted->has_admin_port) web->public_port.scopes |= SCOPE_OPERATORS;
    web->public_port.tls = wanted->certificate_file ? &web->tls : NULL;
    if (!open_port(web, loop, &web->public_port, "--http-port", wanted->bind, (int)wanted->port,
                   error))
        return false;
    if (!wanted->has_admin_port) return true;
    web->admin_port.scopes = SCOPE_HEALTH | SCOPE_OPERATORS;
    web->admin_port.tls = wanted->admin_tls ? &web->tls : NULL;
    return open_port(web, loop, &web->admin_port, "--admin-port", wanted->admin_bind,
                     (int)wanted->admin_port, error);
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

bool web_open(struct web *web, uv_loop_t *loop, const struct web_options *options,
              size_t max_players, struct web_handlers handlers, volley_error *error) {
    *web = (struct web){options, handlers, .websockets = {&web->handlers.websockets}};
    tcp_list_init(&web->websockets.unjoined);
    tcp_list_init(&web->websockets.joined);
    if (options->root && !file_is_folder(options->root))
        return volley_fail(error, "--web-root: %s is not a folder", options->root);
    if (options->root)
        snprintf(web->root, sizeof web->root, "%s", options->root);
    else
        find_installed_root(web->root);

    // OpenSSL would otherwise read its configuration during the first WebSocket's handshake.
    OPENSSL_init_ssl(OPENSSL_INIT_LOAD_CONFIG, NULL);
    if (!share_descriptors(web, max_players, error)) return false;
    if (options->certificate_file && !tls_open(&web->tls, loop, options, error)) return false;
    if (!open_ports(web, loop, error)) return false;
    health_note_address(options, web->public_port.number);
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
    tcp_list_close(&web->websockets.unjoined);
    tcp_list_close(&web->websockets.joined);
    tls_close(&web->tls);
}
