/*
 * Mutual TLS inside one cluster.
 *
 * A credential is one PEM file: a key, its certificate, then the cluster's authority. The
 * certificate's CN is a name and its OU a role. Addresses prove nothing and are never checked.
 */
#pragma once

#include "common/error.h"

#include <openssl/ssl.h>

struct bufferevent;
struct event_base;

typedef enum {
    ROLE_CONTROLLER,
    ROLE_HOST,
    ROLE_ADMIN,
} Role;

extern const char *const role_names[];

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL, SSL_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)

/* For either end of connections whose other end must prove the role `peer`. */
SSL_CTX *tls_context_new(const char *credential, Role own, Role peer, GError **error);

/* The name that the other end proved, or NULL before the handshake. */
char *tls_peer_name(const SSL *connection);

/* Why the last call on a blocking connection failed. */
const char *tls_failure(const SSL *connection);

/* Takes the socket. */
struct bufferevent *tls_stream_new(struct event_base *loop, SSL_CTX *context, int socket,
                                   bool accepting);

/* Why a stream's event callback was called with `what`. */
const char *tls_stream_failure(struct bufferevent *stream, short what);
