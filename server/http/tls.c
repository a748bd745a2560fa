// The server's certificate and key, which are read again when their files change.
#include "server/http/tls.h"

#include "proto/timeline/hash_chain.h"
#include "server/common/log.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <sys/stat.h>

enum { LOOK_INTERVAL_MS = 500 };

// Changes when either file is written or replaced, or a link to it is turned to another.
static uint64_t stamp_files(const struct web_options *options) {
    struct stat certificate = {0}, key = {0};
    stat(options->certificate_file, &certificate);
    stat(options->key_file, &key);
    const int64_t facts[2][4] = {
        {(int64_t)certificate.st_ino, certificate.st_size, certificate.st_ctim.tv_sec,
         certificate.st_ctim.tv_nsec},
        {(int64_t)key.st_ino, key.st_size, key.st_ctim.tv_sec, key.st_ctim.tv_nsec},
    };
    return hash_bytes(facts, sizeof facts);
}

static bool fail_to_load(volley_error *error, const char *path, const char *expected) {
    unsigned long code = ERR_peek_error();
    if (ERR_SYSTEM_ERROR(code))
        return volley_fail(error, "%s: %s", path, strerror(ERR_GET_REASON(code)));
    const char *reason = ERR_reason_error_string(code);
    return volley_fail(error, "%s: expected %s (%s)", path, expected, reason ? reason : "unknown");
}

// The key goes first, since OpenSSL would call a key of another certificate unreadable.
static bool read_files(SSL_CTX *context, const struct web_options *options, volley_error *error) {
    // Without a password, OpenSSL would ask the terminal for one.
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (!SSL_CTX_use_PrivateKey_file(context, options->key_file, SSL_FILETYPE_PEM))
        return fail_to_load(error, options->key_file, "a private key in PEM, with no password");
    if (!SSL_CTX_use_certificate_chain_file(context, options->certificate_file))
        return fail_to_load(error, options->certificate_file, "certificates in PEM");
    if (SSL_CTX_check_private_key(context)) return true;
    return volley_fail(error, "%s is not the key of the first certificate in %s", options->key_file,
                       options->certificate_file);
}

static bool load(struct tls *tls, volley_error *error) {
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context) return volley_fail(error, "cannot start OpenSSL");
    bool loaded = read_files(context, tls->options, error);
    ERR_clear_error();
    if (!loaded) {
        SSL_CTX_free(context);
        return false;
    }
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF); // Clients hold tickets instead.
    tls->loaded = context;
    return true;
}

static void use_loaded(struct tls *tls) {
    SSL_CTX_free(tls->context);
    tls->context = tls->loaded;
    tls->loaded = NULL;
    struct tm expiry = {0};
    ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(tls->context)), &expiry);
    tls->expires_unix_s = timegm(&expiry);
}

static void look(uv_work_t *work) {
    struct tls *tls = work->data;
    const uint64_t stamp = stamp_files(tls->options);
    const bool is_settled = stamp == tls->seen_stamp;
    tls->seen_stamp = stamp;
    tls->error.message[0] = '\0';
    if (!is_settled || stamp == tls->tried_stamp) return;
    tls->tried_stamp = stamp;
    load(tls, &tls->error);
}

static void on_timer(uv_timer_t *timer);

static void on_looked(uv_work_t *work, int status) {
    (void)status;
    struct tls *tls = work->data;
    if (!tls->context) { // It was closed during the look.
        SSL_CTX_free(tls->loaded);
        return;
    }
    if (tls->loaded) {
        use_loaded(tls);
        cJSON *line = log_begin("tls_reloaded");
        cJSON_AddNumberToObject(line, "expires", (double)tls->expires_unix_s);
        log_end(line);
    } else if (tls->error.message[0]) {
        tls->failed_reloads++;
        log_message("tls_error", "%s", tls->error.message);
    }
    uv_timer_start(&tls->timer, on_timer, LOOK_INTERVAL_MS, 0);
}

static void on_timer(uv_timer_t *timer) {
    struct tls *tls = timer->data;
    uv_queue_work(timer->loop, &tls->look, look, on_looked);
}

bool tls_open(struct tls *tls, uv_loop_t *loop, const struct web_options *options,
              volley_error *error) {
    *tls = (struct tls){options};
    tls->seen_stamp = tls->tried_stamp = stamp_files(options);
    if (!load(tls, error)) return false;
    use_loaded(tls);
    uv_timer_init(loop, &tls->timer);
    tls->timer.data = tls->look.data = tls;
    uv_timer_start(&tls->timer, on_timer, LOOK_INTERVAL_MS, 0);
    return true;
}

void tls_close(struct tls *tls) {
    if (tls->context) uv_close((uv_handle_t *)&tls->timer, NULL);
    SSL_CTX_free(tls->context);
    tls->context = NULL;
}
