/* Cuts a JSON text down to the members that are read, within bounds of depth and memory. */
#include "webhooks/skim.h"

#include <string.h>

enum {
    DEPTH_LIMIT = 64,
    /* jansson has no limit of its own, and `[{},{},…]` grows eightyfold. About what it allocates, apart from texts: */
    VALUE_COST = 96,
    KEY_COST = 96,
    OBJECT_COST = 256,
    ARRAY_COST = 128,
    COST_LIMIT = 64 << 20,
};

typedef struct {
    const char *at; /* the next byte to read */
    const char *end;
    char *out; /* the next to write; never past @at */
    MbKeyFilter *is_read;
    int depth;
    size_t cost;
    MbPayloadFault fault;
} Skim;

/* Returns the byte after any white space, or NUL at the end. */
static char peek(Skim *skim)
{
    for (; skim->at < skim->end; skim->at++)
        if (*skim->at != ' ' && *skim->at != '\n' && *skim->at != '\r' && *skim->at != '\t')
            return *skim->at;
    return '\0';
}

static bool pass_mark(Skim *skim, char mark)
{
    bool is_next = peek(skim) == mark;
    skim->at += is_next;
    return is_next;
}

static bool pass_text(Skim *skim)
{
    if (!pass_mark(skim, '"'))
        return false;
    bool is_escaped = false;
    while (skim->at < skim->end) {
        char byte = *skim->at++;
        if (byte == '"' && !is_escaped)
            return true;
        is_escaped = byte == '\\' && !is_escaped;
    }
    return false;
}

static bool pass_word(Skim *skim, const char *word)
{
    size_t length = strlen(word);
    bool is_next = (size_t)(skim->end - skim->at) >= length && memcmp(skim->at, word, length) == 0;
    skim->at += is_next ? length : 0;
    return is_next;
}

static bool pass_number(Skim *skim)
{
    const char *start = skim->at;
    while (skim->at < skim->end && *skim->at && strchr("0123456789+-.eE", *skim->at))
        skim->at++;
    return skim->at > start && g_ascii_isdigit(skim->at[-1]);
}

static bool pass_scalar(Skim *skim)
{
    if (peek(skim) == '"')
        return pass_text(skim);
    return pass_word(skim, "true") || pass_word(skim, "false") || pass_word(skim, "null") || pass_number(skim);
}

static void keep(Skim *skim, const char *start, size_t length, size_t cost)
{
    memmove(skim->out, start, length);
    skim->out += length;
    skim->cost += cost;
}

static bool take_value(Skim *skim, bool is_kept);

/* Takes one item of an array, or one member of an object. */
static bool take_entry(Skim *skim, bool has_key, bool is_kept)
{
    peek(skim);
    const char *key = skim->at;
    if (has_key && !pass_text(skim))
        return false;
    size_t length = (size_t)(skim->at - key);
    if (has_key && !pass_mark(skim, ':'))
        return false;

    /* A key with an escape may spell any other. */
    if (has_key && is_kept)
        is_kept = skim->is_read(key + 1, length - 2) || memchr(key, '\\', length);
    if (is_kept && skim->out[-1] != '{' && skim->out[-1] != '[')
        keep(skim, ",", 1, 0);
    if (is_kept && has_key) {
        keep(skim, key, length, KEY_COST);
        keep(skim, ":", 1, 0);
    }
    return take_value(skim, is_kept);
}

static bool take_entries(Skim *skim, bool is_object, bool is_kept)
{
    const char *brackets = is_object ? "{}" : "[]";
    if (++skim->depth > DEPTH_LIMIT) {
        skim->fault = MB_PAYLOAD_TOO_DEEP;
        return false;
    }
    if (is_kept)
        keep(skim, &brackets[0], 1, VALUE_COST + (is_object ? OBJECT_COST : ARRAY_COST));
    for (bool is_first = true; !pass_mark(skim, brackets[1]); is_first = false)
        if (!(is_first || pass_mark(skim, ',')) || !take_entry(skim, is_object, is_kept))
            return false;
    if (is_kept)
        keep(skim, &brackets[1], 1, 0);
    skim->depth--;
    return true;
}

static bool take_value(Skim *skim, bool is_kept)
{
    if (skim->cost > COST_LIMIT) {
        skim->fault = MB_PAYLOAD_TOO_MANY_VALUES;
        return false;
    }
    bool is_object = pass_mark(skim, '{');
    if (is_object || pass_mark(skim, '['))
        return take_entries(skim, is_object, is_kept);
    const char *start = skim->at;
    if (!pass_scalar(skim))
        return false;
    if (is_kept)
        keep(skim, start, (size_t)(skim->at - start), VALUE_COST);
    return true;
}

bool mb_json_skim(char *json, size_t *size, MbKeyFilter *is_read, size_t *cost, MbPayloadFault *fault)
{
    Skim skim = { .at = json, .end = json + *size, .out = json, .is_read = is_read, .fault = MB_PAYLOAD_MALFORMED };
    if (!take_value(&skim, true) || peek(&skim) || skim.at < skim.end) {
        *fault = skim.fault;
        return false;
    }
    *size = (size_t)(skim.out - json);
    *cost = skim.cost + *size;
    return true;
}
