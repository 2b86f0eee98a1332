/* Puts a line of the source's into the target's version, as far as the evidence goes. */
#include "rules/resolve/evidence.h"

#include <string.h>

#include "rules/pattern.h"

/* Prose speaks of past releases as often as of the present one. */
static bool is_prose(const char *path)
{
    static MbPattern *prose;
    mb_pattern_builtin(&prose, "(?i)\\.(?:md|markdown|rst|adoc|html?|ipynb)$", MB_PATTERN_SEARCH);
    return mb_pattern_test(prose, path);
}

static bool fits(const MbStep *step, const MbToken *token)
{
    if (step->is_branch || token->kind == MB_TOKEN_BRANCH)
        return step->is_branch && token->kind == MB_TOKEN_BRANCH;
    return mb_number_covers(mb_number_minor_line(mb_number_parse(step->from, ".")), token->number);
}

/* Files that the bump overlooked are often mended later. 1.2.0-SNAPSHOT is no chance likeness there. */
static bool repeats_bump(const MbVersions *versions, const MbStep *step)
{
    const MbStep *other = g_hash_table_lookup(versions->by_result, step->to);
    return mb_token_has_qualifier(step->to) && other->in_bump;
}

static bool proves(const MbVersions *versions, const MbStep *step, const MbToken *token)
{
    if (step->is_branch || mb_versions_are_distinctive(versions) || repeats_bump(versions, step))
        return true;
    return step->in_bump && (!mb_token_is_nameless(token) || g_str_equal(step->from, token->text));
}

bool mb_versions_vouch_for(const MbVersions *versions, const MbToken *token)
{
    if (token->owner == MB_OF_TARGET && token->kind != MB_TOKEN_BRANCH)
        return mb_token_has_qualifier(token->text) && g_hash_table_contains(versions->by_result, token->text);
    const GPtrArray *steps = g_hash_table_lookup(versions->by_key, token->key);
    for (guint i = 0; steps && i < steps->len; i++)
        if (fits(steps->pdata[i], token) && proves(versions, steps->pdata[i], token))
            return true;
    return false;
}

static int likeness(const MbStep *step, const MbToken *token)
{
    return 2 * g_str_equal(step->from, token->text) + g_str_equal(step->link, token->link);
}

static const MbStep *find_likest(const GPtrArray *steps, const MbToken *token)
{
    const MbStep *best = NULL;
    for (guint i = 0; steps && i < steps->len; i++) {
        const MbStep *step = steps->pdata[i];
        if (fits(step, token) && (!best || likeness(step, token) > likeness(best, token)))
            best = step;
    }
    return best;
}

static const MbStep *find_by_name(const MbVersions *versions, const char *path, const MbToken *token)
{
    g_autofree char *place = g_strjoin("\n", token->key, path, NULL);
    const MbStep *here = find_likest(g_hash_table_lookup(versions->by_place, place), token);
    return here ? here : find_likest(g_hash_table_lookup(versions->by_key, token->key), token);
}

/* A new sibling, `cuvs==24.10.*` beside `rmm==24.10.*`, has only its shape to go by. */
static const MbStep *find_by_shape(const MbVersions *versions, const char *path, const MbToken *token)
{
    if (!mb_versions_are_distinctive(versions))
        return NULL;
    g_autofree char *shape = g_strjoin("\n", token->link, token->text, NULL);
    g_autofree char *place = g_strjoin("\n", shape, path, NULL);
    const MbStep *here = g_hash_table_lookup(versions->by_shape, place);
    return here ? here : g_hash_table_lookup(versions->by_shape, shape);
}

MbCarry mb_versions_carry_token(const MbVersions *versions, const char *path, const MbToken *token, char **text)
{
    *text = NULL;
    if (token->owner != MB_OF_SOURCE || mb_token_is_dated(token))
        return MB_CARRY_NOTHING;
    const MbStep *named = find_by_name(versions, path, token);
    const MbStep *step = named ? named : find_by_shape(versions, path, token);
    /* With no name to go by, only a version that is still in the making is taken for the project's. */
    bool is_nameless = mb_token_is_nameless(token);
    if (!step || (named && !mb_versions_vouch_for(versions, token)) ||
        (is_nameless && !mb_token_has_qualifier(token->text)))
        return MB_CARRY_UNKNOWN;

    bool exact = true;
    MbNumber line =
        token->kind == MB_TOKEN_COMPANION ? mb_number_minor_line(mb_number_parse(step->to, ".")) : versions->target;
    *text = step->is_branch ? g_strdup(step->to) : mb_token_respell(token, line, mb_token_is_padded(step->to), &exact);
    if (!exact) { /* 25.10.1 is one particular release */
        g_clear_pointer(text, g_free);
        return MB_CARRY_UNKNOWN;
    }
    bool is_plain = !is_nameless || mb_versions_are_distinctive(versions);
    bool is_same_place = g_str_equal(step->path, path) && g_str_equal(step->link, token->link) && !is_prose(path);
    return named && is_plain && is_same_place ? MB_CARRY_CERTAIN : MB_CARRY_LIKELY;
}

MbCarry mb_versions_carry(const MbVersions *versions, const char *path, const char *line, char **result)
{
    g_autoptr(GPtrArray) tokens = mb_versions_find_tokens(versions, line, false);
    GString *carried = g_string_new(NULL);
    MbCarry verdict = tokens->len < MB_FOUND_TOKEN_LIMIT ? MB_CARRY_NOTHING : MB_CARRY_UNKNOWN;
    size_t done = 0;
    for (guint i = 0; i < tokens->len; i++) {
        const MbToken *token = tokens->pdata[i];
        g_autofree char *text = NULL;
        MbCarry carry = mb_versions_carry_token(versions, path, token, &text);
        verdict = MAX(verdict, carry);
        g_string_append_len(carried, line + done, (gssize)(token->start - done));
        g_string_append(carried, text ? text : token->text);
        done = token->start + strlen(token->text);
    }
    *result = g_string_free(g_string_append(carried, line + done), false);
    return verdict;
}
