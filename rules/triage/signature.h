/* The set of a run's failures, each reduced to what stays the same from run to run. */
#pragma once

#include <stdint.h>

#include "rules/triage/lines.h"

#define MB_SIGNATURE_LIMIT 256

/* All zeros is the empty one. */
typedef struct {
    size_t count;
    uint64_t hashes[MB_SIGNATURE_LIMIT]; /* ascending; of more failures, the lowest, so that their order is no matter */
    bool is_partial;
} MbSignature;

/* Hashes a message without its paths, times, addresses and long numbers. */
uint64_t mb_signature_hash_message(const char *text);

/* Hashes a test's name, all of which counts. */
uint64_t mb_signature_hash_name(const char *name, size_t length);

/* Returns whether @hash was new to it. */
bool mb_signature_add(MbSignature *signature, uint64_t hash);
void mb_signature_merge(MbSignature *signature, const MbSignature *other);

/* Whether @part has failures, and @whole has each of them. */
bool mb_signature_contains(const MbSignature *whole, const MbSignature *part);

/* Returns 16 hex digits, or NULL for an empty one. */
char *mb_signature_write(const MbSignature *signature);
