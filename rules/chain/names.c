/* What the name of a branch or a tag says about its version. */
#include "rules/chain/names.h"

#include <string.h>

#define WORD "(?:branch|releases?|rel|stable|maint|maintenance|support|version|series|lts)"
#define DOTTED "\\d+(?:(?:\\.\\d+){1,3}|(?:\\.\\d+){0,2}\\.(?:x|next))"
#define JOINED "\\d+(?:[-_]\\d+){1,2}(?:[-_]x)?"
#define SUFFIX "[-_](?:stable|maint|maintenance|release|branch|lts|fixes)"

/* Digits joined by dashes, or a lone number, are as often a date or a ticket: those forms need more around them. */
static const char usual_schemes[] =
    "(?iJ)(?<prefix>" WORD "[-_/]?)?(?<v>v)?(?<version>" DOTTED ")(?<suffix>" SUFFIX ")?"
    "|(?<prefix>" WORD "[-_/]?)?(?<v>v)?(?<version>" JOINED "|\\d{1,3})"
    "(?<suffix>" SUFFIX ")"
    "|(?:(?<prefix>" WORD "[-_/])v?|(?<v>v))(?<version>\\d{1,3})";

static MbMatch *match_usual(const char *branch)
{
    static MbPattern *cache;
    return mb_pattern_match(mb_pattern_builtin(&cache, usual_schemes, MB_PATTERN_WHOLE), branch, NULL);
}

static MbNumber number_of_match(const MbMatch *match)
{
    g_autofree char *version = match ? mb_match_group(match, "version") : NULL;
    return mb_number_parse(version ? version + strcspn(version, "0123456789") : NULL, "._-/");
}

MbNumber mb_name_number(const char *branch)
{
    g_autoptr(MbMatch) match = match_usual(branch);
    return number_of_match(match);
}

bool mb_name_match(const MbPattern *pattern, const char *branch, MbNumber *number, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(MbMatch) match = pattern ? mb_pattern_match(pattern, branch, &failure) : match_usual(branch);
    if (failure)
        return mb_fail(error, MB_ERROR_CONFIG, "branches.pattern, on '%s': %s", branch, failure->message);
    MbNumber found = number_of_match(match);
    if (pattern && match && !mb_number_is_set(found))
        return mb_fail(error, MB_ERROR_CONFIG,
                       "branches.pattern matches '%s', but its group 'version' holds no number to order it by; "
                       "narrow the pattern, or give the order in branches.list",
                       branch);
    *number = found;
    return true;
}

char *mb_name_scheme(const char *branch)
{
    g_autoptr(MbMatch) match = match_usual(branch);
    if (!match)
        return NULL;
    g_autofree char *prefix = mb_match_group(match, "prefix");
    g_autofree char *v = mb_match_group(match, "v");
    g_autofree char *suffix = mb_match_group(match, "suffix");
    const char *opening = prefix ? prefix : v;
    return g_strconcat(opening ? opening : "", "#", suffix, NULL);
}

bool mb_name_is_trunk(const char *branch)
{
    static const char *const names[] = { "main", "master", "trunk", "develop", "development", "devel", "dev", NULL };
    return g_strv_contains(names, branch);
}

MbNumber mb_name_release(const char *tag)
{
    static MbPattern *cache;
    const MbPattern *pattern = mb_pattern_builtin(
        &cache,
        "(?i)(?:(?:releases?|rel|version)[-_/])?v?(?<version>\\d+(?:\\.\\d+){1,3})(?:[.-](?:final|release|ga))?",
        MB_PATTERN_WHOLE);
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, tag, NULL);
    return number_of_match(match);
}
