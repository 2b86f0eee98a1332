/* The signature of a delivery: `sha256=` and the HMAC-SHA256 of its raw body, in hex. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    unsigned char bytes[32];
} MbSignature;

/* Reads the value of X-Hub-Signature-256. Returns false if it is malformed. */
bool mb_signature_parse(const char *header, MbSignature *signature);

/* Whether one of @secrets, which ends in NULL, signed @body. The time taken does not tell how near a guess was. */
bool mb_signature_matches(const MbSignature *signature, const char *body, size_t size, const char *const *secrets);
