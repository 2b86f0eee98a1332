/* Reduces failures to hashes that two runs can be compared by. */
#include "rules/triage/signature.h"

#define FNV_BASIS 0xcbf29ce484222325U
#define FNV_PRIME 0x100000001b3U

enum {
    LONGEST_PLAIN_NUMBER = 3, /* a longer one is a port, a process or a size */
    MOST_DIGITS_IN_NAME = 3,  /* as in float128; more make a random name */
};

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)bytes[i]) * FNV_PRIME;
    return hash;
}

static bool is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '.' || c == '/' || c == '\\' || c == ':' || c == '-' ||
           (uint8_t)c >= 0x80;
}

static bool is_unit_of_time(const char *text)
{
    return mb_after(text, " ms") || mb_after(text, " sec") || mb_after(text, " min");
}

uint64_t mb_signature_hash_message(const char *text)
{
    uint64_t hash = FNV_BASIS;
    for (const char *at = text; *at;) {
        const char *word = at;
        size_t digits = 0;
        bool is_path = false;
        for (; is_in_word(*at); at++) {
            digits += g_ascii_isdigit(*at);
            is_path |= *at == '/' || *at == '\\';
        }
        size_t length = (size_t)(at - word);
        if (length == 0) {
            at++;
            continue;
        }
        bool varies = g_ascii_isdigit(*word) ? digits < length || digits > LONGEST_PLAIN_NUMBER || is_unit_of_time(at)
                                             : digits > MOST_DIGITS_IN_NAME || mb_after(word, "tmp");
        if (!is_path && !varies)
            hash = hash_bytes(hash_bytes(hash, word, length), " ", 1);
    }
    return hash;
}

uint64_t mb_signature_hash_name(const char *name, size_t length)
{
    return hash_bytes(FNV_BASIS, name, length);
}

/* Returns the place of @hash, or where it belongs. */
static size_t find(const MbSignature *signature, uint64_t hash)
{
    size_t low = 0;
    size_t high = signature->count;
    if (high > 0 && signature->hashes[high - 1] < hash)
        return high;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (signature->hashes[middle] < hash)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_at(const MbSignature *signature, size_t place, uint64_t hash)
{
    return place < signature->count && signature->hashes[place] == hash;
}

bool mb_signature_add(MbSignature *signature, uint64_t hash)
{
    size_t place = find(signature, hash);
    if (has_at(signature, place, hash))
        return false;
    if (signature->count == MB_SIGNATURE_LIMIT)
        signature->is_partial = true;
    else
        signature->count++;
    if (place < MB_SIGNATURE_LIMIT) {
        uint64_t *slot = &signature->hashes[place];
        memmove(slot + 1, slot, (signature->count - 1 - place) * sizeof *slot);
        *slot = hash;
    }
    return true;
}

void mb_signature_merge(MbSignature *signature, const MbSignature *other)
{
    for (size_t i = 0; i < other->count; i++)
        mb_signature_add(signature, other->hashes[i]);
    signature->is_partial |= other->is_partial;
}

bool mb_signature_contains(const MbSignature *whole, const MbSignature *part)
{
    for (size_t i = 0; i < part->count; i++)
        if (!has_at(whole, find(whole, part->hashes[i]), part->hashes[i]))
            return false;
    return part->count > 0 && (whole->is_partial || !part->is_partial);
}

char *mb_signature_write(const MbSignature *signature)
{
    uint64_t hash = FNV_BASIS;
    for (size_t i = 0; i < signature->count; i++)
        hash = (hash ^ signature->hashes[i]) * FNV_PRIME;
    return signature->count > 0 ? g_strdup_printf("%016" G_GINT64_MODIFIER "x", hash) : NULL;
}
