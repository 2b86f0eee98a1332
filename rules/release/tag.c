/* How a project names the tags of its releases. */
#include "rules/release/tag.h"

#include "rules/chain/names.h"
#include "rules/release/spelling.h"
#include "rules/template.h"

#define NUMBER "\\d{1,9}(?:\\.\\d{1,9}){1,3}"
#define QUALIFIER "(?i:[.-](?:final|release|ga))"

MbNumber mb_version_number(const char *version)
{
    MbNumber number = mb_number_parse(version, ".");
    number.count = mb_number_is_set(number) ? MB_NUMBER_PARTS : 0;
    return number;
}

const char *mb_version_suffix(const char *version)
{
    while (g_ascii_isdigit(*version) || (*version == '.' && g_ascii_isdigit(version[1])))
        version++;
    return version;
}

bool mb_version_is_final(const char *version)
{
    static MbPattern *final;
    return mb_pattern_search(&final, "^(?:" QUALIFIER "|\\.post\\d+)?(?:\\+|$)", mb_version_suffix(version));
}

static bool is_same_number(const char *one, const char *other)
{
    return mb_number_compare(mb_version_number(one), mb_version_number(other)) == 0;
}

char *mb_version_spell_like(const char *version, const char *like)
{
    if (!like || is_same_number(version, like)) {
        const char *number = like ? like : version;
        return g_strdup_printf("%.*s%s", (int)(mb_version_suffix(number) - number), number, mb_version_suffix(version));
    }
    g_autofree char *model = g_strndup(like, (size_t)(mb_version_suffix(like) - like));
    g_autofree char *number = mb_version_respell(model, mb_version_number(version));
    return is_same_number(number, version) ? g_strconcat(number, mb_version_suffix(version), NULL) : g_strdup(version);
}

/* Returns what stands before the version in a tag such as `app-1.2.0`; NULL if it ends in no final version. */
static char *read_prefix(const char *tag)
{
    static MbPattern *named;
    mb_pattern_builtin(&named, "(?<prefix>(?:.*?[-_/@])??[vV]?)" NUMBER QUALIFIER "?", MB_PATTERN_WHOLE);
    g_autoptr(MbMatch) match = mb_pattern_match(named, tag, NULL);
    return match ? mb_match_group(match, "prefix") : NULL;
}

/* Tags that carry several names are those of several packages, and none of them need be the project's. */
static char *find_prefix(const GPtrArray *tags)
{
    g_autofree char *only = NULL;
    g_autofree char *usual = NULL;
    MbNumber highest = { 0 };
    bool are_several = false;
    for (guint i = 0; i < tags->len; i++) {
        const char *tag = ((const MbRef *)tags->pdata[i])->name;
        g_autofree char *prefix = read_prefix(tag);
        if (!prefix)
            continue;
        are_several |= only && !g_str_equal(only, prefix);
        only = only ? only : g_strdup(prefix);
        MbNumber number = mb_version_number(tag + strlen(prefix));
        if (mb_number_is_set(mb_name_release(tag)) && (!usual || mb_number_compare(number, highest) > 0)) {
            highest = number;
            g_free(usual);
            usual = g_steal_pointer(&prefix);
        }
    }
    return g_strdup(usual ? usual : only && !are_several ? only : "v");
}

MbTagStyle mb_tag_style_find(const char *template, const GPtrArray *tags)
{
    if (!template)
        return (MbTagStyle){ find_prefix(tags), g_strdup(""), tags };
    g_autofree char *filled = mb_template_fill(template, (const char *[]){ "version", "\n", NULL });
    size_t length = strcspn(filled, "\n");
    return (MbTagStyle){ g_strndup(filled, length), g_strdup(filled[length] ? filled + length + 1 : ""), tags };
}

void mb_tag_style_clear(MbTagStyle *style)
{
    g_clear_pointer(&style->prefix, g_free);
    g_clear_pointer(&style->suffix, g_free);
}

static bool is_in_style(const MbTagStyle *style, const char *tag)
{
    static MbPattern *final;
    size_t around = strlen(style->prefix) + strlen(style->suffix);
    if (strlen(tag) <= around || !g_str_has_prefix(tag, style->prefix) || !g_str_has_suffix(tag, style->suffix))
        return false;
    g_autofree char *version = g_strndup(tag + strlen(style->prefix), strlen(tag) - around);
    return mb_pattern_search(&final, "^" NUMBER QUALIFIER "?$", version);
}

const char *mb_tag_style_read(const MbTagStyle *style, const char *tag)
{
    if (is_in_style(style, tag))
        return tag + strlen(style->prefix);
    return mb_number_is_set(mb_name_release(tag)) ? tag + strcspn(tag, "0123456789") : NULL;
}

const MbRef *mb_tag_style_find_highest(const MbTagStyle *style, MbNumber line)
{
    const MbRef *found = NULL;
    MbNumber highest = { 0 };
    for (guint i = 0; i < style->tags->len; i++) {
        const MbRef *tag = style->tags->pdata[i];
        MbNumber number = mb_version_number(mb_tag_style_read(style, tag->name));
        bool counts = mb_number_is_set(line) ? mb_number_covers(line, number) : mb_number_is_set(number);
        if (counts && (!found || mb_number_compare(number, highest) > 0)) {
            found = tag;
            highest = number;
        }
    }
    return found;
}

static bool is_patch(const char *version)
{
    return mb_version_number(version).parts[2] > 0;
}

/* Lends the version in the highest tag of @version's kind, since some projects write v1.2 and then v1.2.1. */
static const char *find_model(const MbTagStyle *style, const char *version)
{
    const char *model = NULL;
    for (guint i = 0; i < style->tags->len; i++) {
        const char *tag = ((const MbRef *)style->tags->pdata[i])->name;
        if (!is_in_style(style, tag))
            continue;
        const char *past = tag + strlen(style->prefix);
        if (!model || (is_patch(past) == is_patch(model)
                           ? mb_number_compare(mb_version_number(past), mb_version_number(model)) > 0
                           : is_patch(past) == is_patch(version)))
            model = past;
    }
    return model;
}

char *mb_tag_style_spell(const MbTagStyle *style, const char *version)
{
    bool is_plain = !*mb_version_suffix(version);
    const MbRef *released = is_plain ? mb_tag_style_find_highest(style, mb_version_number(version)) : NULL;
    if (released)
        return g_strdup(released->name);
    const char *model = find_model(style, version);
    g_autofree char *spelt = mb_version_spell_like(version, model);
    return g_strconcat(style->prefix, spelt, model && is_plain ? mb_version_suffix(model) : style->suffix, NULL);
}
