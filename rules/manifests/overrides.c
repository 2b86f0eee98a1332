/* Adds entries to the `overrides` of a package.json, and takes them out again. JSON has no comments to mark a table as
 * ours, so its spacing does: in one that we add, white space follows the brace; in one that we found empty, none. */
#include <jansson.h>
#include <string.h>

#include "rules/manifests/json_members.h"
#include "rules/manifests/manifest.h"

static char *replace(const char *text, size_t start, size_t end, const char *replacement)
{
    return g_strdup_printf("%.*s%s%s", (int)start, text, replacement, text + end);
}

static char *quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_t *string = json_string(valid);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    char *copy = g_strdup(quoted);
    free(quoted);
    return copy;
}

/* The white space before the last of @members: a line ending and an indent, or less. */
static char *get_spacing(const char *text, const GPtrArray *members)
{
    if (!members->len)
        return g_strdup("");
    size_t end = ((const MbJsonMember *)members->pdata[members->len - 1])->start;
    size_t start = end;
    while (text[start - 1] == ' ' || text[start - 1] == '\t')
        start--;
    start -= text[start - 1] == '\n';
    start -= text[start - 1] == '\r';
    return g_strndup(text + start, end - start);
}

static char *append(const char *text, size_t object, const GPtrArray *members, const char *entry)
{
    if (!members->len)
        return replace(text, object + 1, object + 1, entry);
    size_t end = ((const MbJsonMember *)members->pdata[members->len - 1])->end;
    g_autofree char *spacing = get_spacing(text, members);
    g_autofree char *addition = g_strconcat(",", spacing, entry, NULL);
    return replace(text, end, end, addition);
}

static char *drop(const char *text, GPtrArray *members, const MbJsonMember *member)
{
    guint index = 0;
    g_ptr_array_find(members, member, &index);
    if (index > 0)
        return replace(text, ((const MbJsonMember *)members->pdata[index - 1])->end, member->end, "");
    return replace(text, member->start,
                   members->len > 1 ? ((const MbJsonMember *)members->pdata[1])->start : member->end, "");
}

static char *append_table(const char *text, size_t root, const GPtrArray *members, const char *entry)
{
    g_autofree char *spacing = get_spacing(text, members);
    const char *line_end = strchr(spacing, '\n');
    g_autofree char *table = line_end
                                 ? g_strconcat("\"overrides\": {", spacing, line_end + 1, entry, spacing, "}", NULL)
                                 : g_strconcat("\"overrides\": { ", entry, " }", NULL);
    return append(text, root, members, table);
}

char *mb_overrides_set(const char *package_json, const char *package, const char *range, GError **error)
{
    const char *text = package_json;
    size_t root = 0;
    if (!mb_json_find_root(text, &root, error))
        return NULL;
    g_autofree char *key = quote(package);
    g_autofree char *value = quote(range ? range : "");
    g_autofree char *entry = g_strconcat(key, ": ", value, NULL);
    g_autoptr(GPtrArray) members = mb_json_list_members(text, root);
    const MbJsonMember *table = mb_json_get_member(members, "overrides");
    if (!table)
        return range ? append_table(text, root, members, entry) : g_strdup(text);

    g_autoptr(GPtrArray) overrides = mb_json_list_members(text, table->value_start);
    const MbJsonMember *old = mb_json_get_member(overrides, package);
    if (!range && !(old && old->string))
        return g_strdup(text);
    if (!range) {
        bool is_ours = overrides->len == 1 && old->start > table->value_start + 1;
        return is_ours ? drop(text, members, table) : drop(text, overrides, old);
    }
    if (text[table->value_start] != '{' || (old && !old->string)) {
        mb_fail(error, MB_ERROR_CONFIG, "'overrides' has no room for a range of %s; add \"%s\" there by hand", package,
                range);
        return NULL;
    }
    return old ? replace(text, old->value_start, old->end, value) : append(text, table->value_start, overrides, entry);
}
