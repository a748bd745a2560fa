// What an operator can set of the HTTP ports.
#include "server/http/web_options.h"

const char *web_options_conflict(const struct web_options *options) {
    if (options->certificate_file && !options->key_file)
        return "--tls-cert-file needs --tls-key-file";
    if (options->key_file && !options->certificate_file)
        return "--tls-key-file needs --tls-cert-file";
    if (options->admin_bind && !options->has_admin_port) return "--admin-bind needs --admin-port";
    if (options->admin_tls && !options->has_admin_port) return "--admin-tls needs --admin-port";
    if (options->admin_tls && !options->certificate_file)
        return "--admin-tls needs --tls-cert-file";
    return NULL;
}

bool web_options_resolve(struct web_options *options, const char *bind, volley_error *error) {
    volley_error why;
    if (!address_find_dotted(options->bind ? options->bind : bind, options->dotted, &why))
        return volley_fail(error, "--http-bind: %s", why.message);
    const char *admin_bind = options->admin_bind ? options->admin_bind : options->dotted;
    if (!address_find_dotted(admin_bind, options->admin_dotted, &why))
        return volley_fail(error, "--admin-bind: %s", why.message);
    options->bind = options->dotted;
    options->admin_bind = options->admin_dotted;
    return true;
}
