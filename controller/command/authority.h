/* The cluster's certificate authority, which issues the credentials that common/tls.h reads. */
#pragma once

#include "common/tls.h"

typedef struct {
    EVP_PKEY *key;
    X509 *certificate;
} Authority;

bool authority_create(Authority *authority, const char *path, GError **error);
bool authority_load(Authority *authority, const char *path, GError **error);
void authority_clear(Authority *authority);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Authority, authority_clear)

/* Writes a new key and its certificate to a file that only its owner can read. */
bool authority_issue(const Authority *authority, Role role, const char *name, const char *path,
                     GError **error);
