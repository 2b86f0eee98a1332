/* Checks the signature of a delivery. */
#include "webhooks/signature.h"

#include <glib.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <string.h>

#define PREFIX "sha256="

bool mb_signature_parse(const char *header, MbSignature *signature)
{
    MbSignature parsed;
    if (!g_str_has_prefix(header, PREFIX) || strlen(header) != strlen(PREFIX) + 2 * sizeof parsed.bytes)
        return false;

    const char *hex = header + strlen(PREFIX);
    for (size_t i = 0; i < sizeof parsed.bytes; i++) {
        int high = g_ascii_xdigit_value(hex[2 * i]);
        int low = g_ascii_xdigit_value(hex[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        parsed.bytes[i] = (unsigned char)(high << 4 | low);
    }
    *signature = parsed;
    return true;
}

bool mb_signature_matches(const MbSignature *signature, const char *body, size_t size, const char *const *secrets)
{
    bool matches = false;
    for (const char *const *secret = secrets; *secret; secret++) {
        MbSignature expected;
        if (HMAC(EVP_sha256(), *secret, (int)strlen(*secret), (const unsigned char *)body, size, expected.bytes, NULL))
            matches |= CRYPTO_memcmp(expected.bytes, signature->bytes, sizeof expected.bytes) == 0;
    }
    return matches;
}
