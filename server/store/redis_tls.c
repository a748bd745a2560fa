// TLS to Redis: which certificates are trusted, and which names they must have.
#include "server/store/redis_tls.h"

#include "host/net/address.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>

static bool is_address(const char *host) {
    return address_parse_dotted(host).count > 0;
}

static bool is_for_host(X509 *certificate, const char *host) {
    if (is_address(host)) return X509_check_ip_asc(certificate, host, 0) == 1;
    return X509_check_host(certificate, host, 0, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, NULL) == 1;
}

// OpenSSL calls this for each certificate of the chain, with its own verdict on that.
static int check_name(int is_trusted, X509_STORE_CTX *chain) {
    if (!is_trusted || X509_STORE_CTX_get_error_depth(chain) > 0) return is_trusted;
    const SSL *tls = X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx());
    const struct redis_tls_names *names = SSL_get_app_data(tls);
    X509 *certificate = X509_STORE_CTX_get0_cert(chain);
    if (is_for_host(certificate, names->configured) || is_for_host(certificate, names->dialled))
        return 1;
    X509_STORE_CTX_set_error(chain, X509_V_ERR_HOSTNAME_MISMATCH);
    return 0;
}

SSL_CTX *redis_tls_create(const char *ca_file, volley_error *error) {
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context || (!ca_file && !SSL_CTX_set_default_verify_paths(context))) {
        volley_fail(error, "cannot start OpenSSL");
        SSL_CTX_free(context);
        return NULL;
    }
    if (ca_file && !SSL_CTX_load_verify_file(context, ca_file)) {
        const unsigned long code = ERR_peek_error();
        volley_fail(error, "%s: %s", ca_file,
                    ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code))
                                           : "expected certificates in PEM");
        ERR_clear_error();
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, check_name);

    // A cloud may hand out an intermediate certificate as the one to trust.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    return context;
}

void redis_tls_destroy(SSL_CTX *context) {
    SSL_CTX_free(context);
}

SSL *redis_tls_begin(SSL_CTX *context, struct redis_tls_names *names) {
    const char *name = is_address(names->dialled) ? names->configured : names->dialled;
    SSL *tls = SSL_new(context);
    if (tls && SSL_set_app_data(tls, names) &&
        (is_address(name) || SSL_set_tlsext_host_name(tls, name)))
        return tls;
    SSL_free(tls);
    return NULL;
}
