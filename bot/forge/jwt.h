/* Signs JSON Web Tokens with RS256. */
#pragma once

#include "rules/error.h"

/* A private key. Any thread may sign with it. */
typedef struct MbJwtKey MbJwtKey;

/* @pem is PKCS#1 or PKCS#8. Fails with MB_ERROR_CONFIG unless it is an RSA key that can sign. */
MbJwtKey *mb_jwt_key_new(const char *pem, GError **error);
void mb_jwt_key_free(MbJwtKey *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbJwtKey, mb_jwt_key_free)

/* The times are seconds since the epoch. */
char *mb_jwt_sign(const MbJwtKey *key, const char *issuer, int64_t issued, int64_t expires, GError **error);
