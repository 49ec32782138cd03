#include "common/tls.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <sys/stat.h>

const char *const role_names[] = {"controller", "host", "admin"};

static char *subject_field(const X509 *certificate, int field)
{
    char text[128] = "";
    X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), field, text, sizeof text);
    return g_utf8_make_valid(text, -1);
}

static bool has_role(const X509 *certificate, const char *role)
{
    g_autofree char *stated = subject_field(certificate, NID_organizationalUnitName);
    return g_str_equal(stated, role);
}

static int verify_role(int trusted, X509_STORE_CTX *chain)
{
    if (!trusted || X509_STORE_CTX_get_error_depth(chain) > 0)
        return trusted;
    SSL *connection = X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx());
    if (has_role(X509_STORE_CTX_get0_cert(chain),
                 SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection))))
        return true;
    X509_STORE_CTX_set_error(chain, X509_V_ERR_INVALID_PURPOSE);
    return false;
}

static bool use_credential(SSL_CTX *context, const char *path, Role role, GError **error)
{
    struct stat status;
    g_autoptr(BIO) file = BIO_new_file(path, "re");
    if (!file || stat(path, &status) < 0)
        return fail_errno(error, "cannot read the credential %s", path);
    if (status.st_mode & S_IRWXO)
        return fail(error, "the credential %s is open to every user: chmod 600 it", path);

    g_autoptr(EVP_PKEY) key = PEM_read_bio_PrivateKey(file, NULL, NULL, "");
    g_autoptr(X509) certificate = PEM_read_bio_X509(file, NULL, NULL, NULL);
    g_autoptr(X509) authority = PEM_read_bio_X509(file, NULL, NULL, NULL);
    if (!key || !certificate || !authority ||
        !SSL_CTX_use_cert_and_key(context, certificate, key, NULL, true) ||
        !X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority))
        return fail(error, "%s is not a credential from 'lifeboat init' or 'lifeboat enrol'", path);
    if (!has_role(certificate, role_names[role]))
        return fail(error, "%s is not a credential for the role '%s'", path, role_names[role]);
    return true;
}

SSL_CTX *tls_context_new(const char *credential, Role own, Role peer, GError **error)
{
    /* The daemons exit while their threads run. */
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL);
    g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_method());
    if (!use_credential(context, credential, own, error))
        return NULL;

    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    /* A guest's whole memory passes through the cipher, and AES is slow in software. */
    SSL_CTX_set_ciphersuites(context, __builtin_cpu_supports("aes")
                                          ? "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256"
                                          : "TLS_CHACHA20_POLY1305_SHA256:TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
    /* Every message states its length, so a cut-off one is never taken for whole. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_app_data(context, (char *)role_names[peer]);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, verify_role);
    return g_steal_pointer(&context);
}

char *tls_peer_name(const SSL *connection)
{
    if (!connection || !SSL_is_init_finished(connection))
        return NULL;
    return subject_field(SSL_get0_peer_certificate(connection), NID_commonName);
}

static const char *explain(const SSL *connection, unsigned long tls_error, int system_error)
{
    long verdict = SSL_get_verify_result(connection);
    if (verdict == X509_V_ERR_INVALID_PURPOSE)
        return "its certificate is for another role";
    if (verdict == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY)
        return "its certificate is from another cluster";
    if (verdict != X509_V_OK)
        return X509_verify_cert_error_string(verdict);
    if (ERR_GET_LIB(tls_error) == ERR_LIB_SSL && ERR_reason_error_string(tls_error))
        return ERR_reason_error_string(tls_error);
    return system_error ? g_strerror(system_error) : "the other end closed the connection";
}

const char *tls_failure(const SSL *connection)
{
    int system_error = errno == EAGAIN ? ETIMEDOUT : errno;
    const char *cause = explain(connection, ERR_peek_error(), system_error);
    ERR_clear_error();
    return cause;
}

struct bufferevent *tls_stream_new(struct event_base *loop, SSL_CTX *context, int socket,
                                   bool accepting)
{
    if (socket >= 0)
        evutil_make_socket_nonblocking(socket);
    struct bufferevent *stream = bufferevent_openssl_socket_new(
        loop, socket, SSL_new(context),
        accepting ? BUFFEREVENT_SSL_ACCEPTING : BUFFEREVENT_SSL_CONNECTING, BEV_OPT_CLOSE_ON_FREE);
    if (!stream)
        g_error("out of memory");
    return stream;
}

const char *tls_stream_failure(struct bufferevent *stream, short what)
{
    int system_error = what & BEV_EVENT_TIMEOUT ? ETIMEDOUT : errno;
    if (what & BEV_EVENT_EOF || system_error == EAGAIN)
        system_error = 0;
    return explain(bufferevent_openssl_get_ssl(stream), bufferevent_get_openssl_error(stream),
                   system_error);
}
