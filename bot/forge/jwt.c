/* Signs JSON Web Tokens with RS256. */
#include "bot/forge/jwt.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <stdlib.h>
#include <string.h>

#include "bot/forge/rest.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

enum {
    FEWEST_BITS = 2048, /* RFC 7518 */
};

struct MbJwtKey {
    EVP_PKEY *rsa;
};

static const char *find_flaw(const EVP_PKEY *rsa, const char *pem)
{
    if (!rsa && strstr(pem, "ENCRYPTED"))
        return "is protected by a passphrase";
    if (!rsa)
        return "is not a private key in PEM form";
    if (!EVP_PKEY_is_a(rsa, "RSA") || EVP_PKEY_get_bits(rsa) < FEWEST_BITS)
        return "is not an RSA key of at least 2048 bits";
    return NULL;
}

MbJwtKey *mb_jwt_key_new(const char *pem, GError **error)
{
    g_autoptr(BIO) input = BIO_new_mem_buf(pem, -1);
    g_autoptr(MbJwtKey) key = g_new(MbJwtKey, 1);
    char passphrase[] = ""; /* without one, OpenSSL would ask at the terminal */
    key->rsa = PEM_read_bio_PrivateKey(input, NULL, NULL, passphrase);
    ERR_clear_error(); /* libcurl shares the thread's queue of errors */
    const char *flaw = find_flaw(key->rsa, pem);
    if (flaw) {
        mb_fail(error, MB_ERROR_CONFIG, "the App's key %s; use the .pem file that GitHub made for the App, unchanged",
                flaw);
        return NULL;
    }
    g_autofree char *trial = mb_jwt_sign(key, "", 0, 0, error);
    return trial ? g_steal_pointer(&key) : NULL;
}

void mb_jwt_key_free(MbJwtKey *key)
{
    if (!key)
        return;
    EVP_PKEY_free(key->rsa);
    g_free(key);
}

/* In base64url, without padding. */
static void append_part(GString *jwt, const void *data, size_t size)
{
    g_autofree char *text = g_base64_encode(data, size);
    g_strdelimit(text, "+", '-');
    g_strdelimit(text, "/", '_');
    g_string_append_printf(jwt, "%s%.*s", jwt->len ? "." : "", (int)strcspn(text, "="), text);
}

char *mb_jwt_sign(const MbJwtKey *key, const char *issuer, int64_t issued, int64_t expires, GError **error)
{
    static const char header[] = "{\"alg\":\"RS256\",\"typ\":\"JWT\"}";
    g_autoptr(json_t) claims = json_pack("{s:I, s:I, s:o}", "iat", (json_int_t)issued, "exp", (json_int_t)expires,
                                         "iss", mb_rest_text(issuer));
    g_autoptr(GString) jwt = g_string_new(NULL);
    append_part(jwt, header, strlen(header));
    char *payload = json_dumps(claims, JSON_COMPACT);
    append_part(jwt, payload, strlen(payload));
    free(payload);

    size_t size = (size_t)EVP_PKEY_get_size(key->rsa);
    g_autofree unsigned char *signature = g_malloc(size);
    g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
    if (!context || EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key->rsa) != 1 ||
        EVP_DigestSign(context, signature, &size, (const unsigned char *)jwt->str, jwt->len) != 1) {
        ERR_clear_error();
        mb_fail(error, MB_ERROR_CONFIG, "the App's key cannot sign; generate a new one in the App's settings");
        return NULL;
    }
    append_part(jwt, signature, size);
    return g_string_free(g_steal_pointer(&jwt), false);
}
