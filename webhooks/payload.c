/* Decodes the body of a delivery. */
#include "webhooks/payload.h"

#include "rules/pattern.h"
#include "webhooks/facts.h"
#include "webhooks/skim.h"

#define FORM_FIELD "payload="

enum {
    HEAVY_COST = 1 << 20, /* payloads above it are parsed one at a time */
};

/* If @body is a form with the field, overwrites it with the field's value. Returns the size of what it then holds.
 * The content type is not asked: it is unsigned, and no JSON begins like a form. */
static size_t unwrap_form(char *body, size_t size)
{
    if (size == 0 || !g_ascii_isalpha(body[0]))
        return size;
    const char *end = body + size;
    const char *field = body;
    while ((size_t)(end - field) < strlen(FORM_FIELD) || memcmp(field, FORM_FIELD, strlen(FORM_FIELD)) != 0) {
        field = memchr(field, '&', (size_t)(end - field));
        if (!field)
            return size;
        field++;
    }

    size_t length = 0;
    for (const char *at = field + strlen(FORM_FIELD); at < end && *at != '&'; at++) {
        if (*at == '%' && end - at > 2 && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
            body[length++] = (char)(g_ascii_xdigit_value(at[1]) << 4 | g_ascii_xdigit_value(at[2]));
            at += 2;
        } else {
            body[length++] = (char)(*at == '+' ? ' ' : *at);
        }
    }
    return length;
}

static bool is_plain_word(const char *text)
{
    static MbPattern *pattern;
    return text && mb_pattern_test(mb_pattern_builtin(&pattern, "\\w[\\w.-]{0,63}", MB_PATTERN_WHOLE), text);
}

MbEvent *mb_payload_parse(const char *name, const char *delivery, char *body, size_t size, MbPayloadFault *fault)
{
    size = unwrap_form(body, size);
    g_autofree char *id = is_plain_word(delivery)
                              ? g_strdup(delivery)
                              : g_compute_checksum_for_string(G_CHECKSUM_SHA256, body, (gssize)size);
    size_t cost = 0;
    if (!mb_json_skim(body, &size, mb_facts_use_key, &cost, fault))
        return NULL;

    static GMutex heavy;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) turn = cost > HEAVY_COST ? g_mutex_locker_new(&heavy) : NULL;
    json_auto_t *payload = json_loadb(body, size, JSON_ALLOW_NUL, NULL);
    if (!json_is_object(payload)) {
        *fault = MB_PAYLOAD_MALFORMED;
        return NULL;
    }

    MbEvent *event = mb_facts_read(is_plain_word(name) ? name : "other", payload);
    event->delivery = g_steal_pointer(&id);
    return event;
}
