/* Finds where the members of a JSON object stand, by letting jansson read one string at a time. */
#include "rules/manifests/json_members.h"

#include <jansson.h>
#include <string.h>

#include "rules/json.h"
#include "rules/manifests/format.h"

#define SPACE " \t\r\n"

enum {
    DEPTH_LIMIT = 64 /* each level is read once for every level above it */
};

bool mb_json_find_root(const char *text, size_t *root, GError **error)
{
    size_t start = mb_format_bom_length(text);
    const MbJsonWeight weight = mb_json_weigh(text, strlen(text));
    if (weight.depth > DEPTH_LIMIT)
        return mb_fail(error, MB_ERROR_CONFIG, "line 1: nested deeper than the limit of %d levels", DEPTH_LIMIT);
    if (weight.cost > MB_JSON_FILE_COST_LIMIT)
        return mb_fail(error, MB_ERROR_CONFIG, "line 1: too many values (the limit is %zu MiB once parsed)",
                       MB_JSON_FILE_COST_LIMIT >> 20);
    json_error_t fault;
    json_t *document = json_loads(text + start, JSON_DECODE_INT_AS_REAL, &fault);
    if (!document)
        return mb_fail(error, MB_ERROR_CONFIG, "line %d: %s", fault.line, fault.text);
    json_decref(document);
    start += strspn(text + start, SPACE);
    if (text[start] != '{')
        return mb_fail(error, MB_ERROR_CONFIG, "line 1: expected an object");
    *root = start;
    return true;
}

/* The length of the valid object or array at @text. */
static size_t collection_length(const char *text)
{
    const char *at = text;
    int depth = 0;
    do {
        at += strcspn(at, "\"{}[]");
        if (*at == '"') {
            for (at++; *at != '"'; at++)
                at += *at == '\\';
        } else {
            depth += *at == '{' || *at == '[' ? 1 : -1;
        }
        at++;
    } while (depth > 0);
    return (size_t)(at - text);
}

/* Moves *@at past one value. Returns it if it is a string. */
static char *take_value(const char *text, size_t *at)
{
    if (text[*at] != '"') {
        *at += strchr("{[", text[*at]) ? collection_length(text + *at) : strcspn(text + *at, SPACE ",}");
        return NULL;
    }
    json_error_t end;
    json_t *value = json_loads(text + *at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &end);
    char *string = g_strdup(json_string_value(value));
    json_decref(value);
    *at += (size_t)end.position;
    return string;
}

static void member_free(void *data)
{
    MbJsonMember *member = data;
    g_free(member->key);
    g_free(member->string);
    g_free(member);
}

GPtrArray *mb_json_list_members(const char *text, size_t start)
{
    GPtrArray *members = g_ptr_array_new_with_free_func(member_free);
    if (text[start] != '{')
        return members;
    for (size_t at = start + 1 + strspn(text + start + 1, SPACE); text[at] == '"'; at += strspn(text + at, SPACE ",")) {
        MbJsonMember *member = g_new0(MbJsonMember, 1);
        member->start = at;
        member->key = take_value(text, &at);
        at += strspn(text + at, SPACE ":");
        member->value_start = at;
        member->string = take_value(text, &at);
        member->end = at;
        g_ptr_array_add(members, member);
    }
    return members;
}

const MbJsonMember *mb_json_get_member(const GPtrArray *members, const char *key)
{
    for (guint i = members->len; i-- > 0;)
        if (g_str_equal(((const MbJsonMember *)members->pdata[i])->key, key))
            return members->pdata[i];
    return NULL;
}
