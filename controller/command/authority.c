#include "controller/command/authority.h"

#include "common/files.h"

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

enum {
    AUTHORITY_DAYS = 30 * 365,
    CREDENTIAL_DAYS = 10 * 365,
};

static bool openssl_failed(GError **error)
{
    return fail(error, "OpenSSL cannot make a certificate: %s",
                ERR_reason_error_string(ERR_get_error()));
}

static bool add_extension(X509 *certificate, X509 *issuer, int kind, const char *value)
{
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, kind, value);
    bool added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

static bool add_to_name(X509 *certificate, int field, const char *text)
{
    return X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field, MBSTRING_UTF8,
                                      (const unsigned char *)text, -1, -1, 0);
}

/* Valid since 1970, so that a host whose clock has been reset can still join. */
static X509 *certify(const Authority *issuer, EVP_PKEY *key, const char *role, const char *name)
{
    bool self_signed = !issuer->certificate;
    g_autoptr(X509) certificate = X509_new();
    X509 *parent = self_signed ? certificate : issuer->certificate;
    uint64_t serial;
    bool made =
        key && RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
        X509_set_version(certificate, X509_VERSION_3) &&
        ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) &&
        ASN1_TIME_set(X509_getm_notBefore(certificate), 0) &&
        X509_time_adj_ex(X509_getm_notAfter(certificate),
                         self_signed ? AUTHORITY_DAYS : CREDENTIAL_DAYS, 0, NULL) &&
        add_to_name(certificate, NID_organizationalUnitName, role) &&
        add_to_name(certificate, NID_commonName, name) &&
        X509_set_issuer_name(certificate, X509_get_subject_name(parent)) &&
        X509_set_pubkey(certificate, key) &&
        add_extension(certificate, parent, NID_basic_constraints,
                      self_signed ? "critical,CA:TRUE,pathlen:0" : "critical,CA:FALSE") &&
        add_extension(certificate, parent, NID_key_usage,
                      self_signed ? "critical,keyCertSign,cRLSign" : "critical,digitalSignature") &&
        add_extension(certificate, parent, NID_subject_key_identifier, "hash") &&
        add_extension(certificate, parent, NID_authority_key_identifier, "keyid") &&
        X509_sign(certificate, issuer->key, EVP_sha256());
    return made ? g_steal_pointer(&certificate) : NULL;
}

static bool write_pem(const char *path, EVP_PKEY *key, X509 *certificate, X509 *issuer,
                      GError **error)
{
    g_autoptr(BIO) text = BIO_new(BIO_s_secmem());
    if (!certificate || !PEM_write_bio_PrivateKey(text, key, NULL, NULL, 0, NULL, NULL) ||
        !PEM_write_bio_X509(text, certificate) || (issuer && !PEM_write_bio_X509(text, issuer)))
        return openssl_failed(error);
    char *data;
    long size = BIO_get_mem_data(text, &data);
    return file_write(path, data, size, 0600, error);
}

bool authority_create(Authority *authority, const char *path, GError **error)
{
    /* A name of its own lets one cluster tell another's certificates from forged ones. */
    g_autofree char *cluster = g_uuid_string_random();
    g_autofree char *name = g_strconcat("Lifeboat ", cluster, NULL);
    *authority = (Authority){.key = EVP_EC_gen("P-256")};
    authority->certificate = certify(authority, authority->key, "authority", name);
    return write_pem(path, authority->key, authority->certificate, NULL, error);
}

bool authority_load(Authority *authority, const char *path, GError **error)
{
    g_autoptr(BIO) file = BIO_new_file(path, "re");
    if (!file)
        return fail_errno(error, "cannot read %s, which 'lifeboat init' makes", path);
    authority->key = PEM_read_bio_PrivateKey(file, NULL, NULL, "");
    authority->certificate = PEM_read_bio_X509(file, NULL, NULL, NULL);
    return (authority->key && authority->certificate && X509_check_ca(authority->certificate)) ||
           fail(error, "%s does not hold a cluster's authority", path);
}

void authority_clear(Authority *authority)
{
    EVP_PKEY_free(authority->key);
    X509_free(authority->certificate);
}

bool authority_issue(const Authority *authority, Role role, const char *name, const char *path,
                     GError **error)
{
    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    g_autoptr(X509) certificate = certify(authority, key, role_names[role], name);
    return write_pem(path, key, certificate, authority->certificate, error);
}
