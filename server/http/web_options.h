// What an operator can set of the HTTP ports.
#ifndef SERVER_HTTP_WEB_OPTIONS_H
#define SERVER_HTTP_WEB_OPTIONS_H

#include "host/net/address.h"

struct web_options {
    const char *bind, *admin_bind; // Dotted, and never NULL, after `web_options_resolve`.
    int64_t port, admin_port;
    bool has_admin_port, admin_tls;
    const char *certificate_file, *key_file; // Both are NULL without TLS.
    const char *root, *health_file;

    char dotted[HOST_DOTTED_BYTES], admin_dotted[HOST_DOTTED_BYTES];
};

// Rows for the server's table of options. `web` points to the struct.
// clang-format off
#define WEB_OPTIONS(web)                                                                        \
    {"http-port", "N", "TCP port for HTTP and WebSocket; 0 picks a free one",                   \
     .integer = &(web)->port, .max = 65535},                                                    \
    {"http-bind", "ADDRESS", "Address for HTTP and WebSocket, if it is not that of --bind",     \
     .text = &(web)->bind},                                                                     \
    {"tls-cert-file", "FILE", "Serve HTTPS and WSS with this PEM chain; reread on a change",    \
     .text = &(web)->certificate_file},                                                         \
    {"tls-key-file", "FILE", "The certificate's private key, in PEM; reread on a change",       \
     .text = &(web)->key_file},                                                                 \
    {"admin-port", "N", "Move the admin API and metrics to this TCP port; 0 picks a free one",  \
     .integer = &(web)->admin_port, .max = 65535, .given = &(web)->has_admin_port},             \
    {"admin-bind", "ADDRESS", "Address for --admin-port, if it is not that of HTTP",          \
     .text = &(web)->admin_bind},                                                               \
    {"admin-tls", NULL, "Use the certificate on --admin-port too", .flag = &(web)->admin_tls},  \
    {"web-root", "DIR", "Serve the browser client from here, not from the installed folder",    \
     .text = &(web)->root},                                                                     \
    {"health-file", "FILE", "Note the HTTP address here, where --health-check looks for it",    \
     .text = &(web)->health_file}
// clang-format on

// Why these options do not go together, or NULL.
const char *web_options_conflict(const struct web_options *options);

// Turns names into addresses. `bind`, which is dotted, is HTTP's unless that has its own.
bool web_options_resolve(struct web_options *options, const char *bind, volley_error *error);

#endif
