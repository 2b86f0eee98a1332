/* Learns the project's own version on each side of a merge, and tells it from other numbers. */
#include "rules/resolve/evidence.h"

#include <string.h>

#include "rules/chain/declared.h"
#include "rules/pattern.h"

enum {
    LEAST_CALENDAR_YEAR = 17,
    LEAST_STEPS_TO_INFER = 2,
    TOKEN_LIMIT = 5000, /* a file with more numbers is data, and no evidence */
    STEP_LIMIT = 20000,
};

static void step_free(void *data)
{
    MbStep *step = data;
    g_free(step->path);
    g_free(step->key);
    g_free(step->link);
    g_free(step->from);
    g_free(step->to);
    g_free(step);
}

/* A name such as 2.x or main says too little; the tree then tells the line. */
static MbNumber line_of(MbVersionEnd end)
{
    MbNumber line = end.number;
    while (line.count > 0 && line.parts[line.count - 1] >= MB_PART_ANY)
        line.parts[--line.count] = 0;
    if (line.count < 2)
        line = mb_number_minor_line(mb_number_parse(end.version, "."));
    return line.count < 2 ? (MbNumber){ 0 } : line;
}

bool mb_version_is_calendar(MbVersionEnd end)
{
    MbNumber line = line_of(end);
    bool has_month =
        line.parts[1] >= 10 || mb_token_is_padded(end.branch) || (end.version && mb_token_is_padded(end.version));
    return line.parts[0] >= 2000 || (line.parts[0] >= LEAST_CALENDAR_YEAR && has_month && line.parts[1] <= 12);
}

static char *name_to_look_for(const char *branch)
{
    static MbPattern *bare_number;
    mb_pattern_builtin(&bare_number, "(?i)v?\\d+(?:\\.\\d+)*(?:\\.x)?", MB_PATTERN_WHOLE);
    return mb_pattern_test(bare_number, branch) ? NULL : g_strdup(branch);
}

MbVersions *mb_versions_new(MbVersionEnd source, MbVersionEnd target)
{
    MbVersions *versions = g_new(MbVersions, 1);
    *versions = (MbVersions){
        .source_branch = name_to_look_for(source.branch),
        .target_branch = name_to_look_for(target.branch),
        .source = line_of(source),
        .target = line_of(target),
        .is_calendar = mb_version_is_calendar(source),
        .steps = g_ptr_array_new_with_free_func(step_free),
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        .by_place = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        .by_shape = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_result = g_hash_table_new(g_str_hash, g_str_equal),
    };
    versions->source_plain = g_strdup_printf("%u.%u", versions->source.parts[0], versions->source.parts[1]);
    versions->source_padded = g_strdup_printf("%u.%02u", versions->source.parts[0], versions->source.parts[1]);
    if (!mb_number_precedes(versions->source, versions->target))
        versions->target = (MbNumber){ 0 };
    versions->target_is_declared = mb_number_covers(versions->target, mb_number_parse(target.version, "."));
    return versions;
}

void mb_versions_free(MbVersions *versions)
{
    if (!versions)
        return;
    g_hash_table_unref(versions->by_key);
    g_hash_table_unref(versions->by_place);
    g_hash_table_unref(versions->by_shape);
    g_hash_table_unref(versions->by_result);
    g_ptr_array_unref(versions->steps);
    g_free(versions->source_branch);
    g_free(versions->target_branch);
    g_free(versions->source_plain);
    g_free(versions->source_padded);
    g_free(versions);
}

MbNumber mb_versions_target_line(const MbVersions *versions)
{
    return versions->target;
}

bool mb_versions_are_distinctive(const MbVersions *versions)
{
    return versions->is_calendar;
}

static MbNumber line_in(const char *text)
{
    return mb_number_minor_line(mb_number_parse(text, "."));
}

static void classify(const MbVersions *versions, MbToken *token)
{
    if (token->kind != MB_TOKEN_NUMBER)
        return;
    /* Companions come first: one may reach the number that the project has just left. */
    const GPtrArray *steps = g_hash_table_lookup(versions->by_key, token->key);
    for (guint i = 0; steps && i < steps->len && token->owner == MB_OF_NEITHER; i++) {
        const MbStep *step = steps->pdata[i];
        if (step->is_branch || mb_number_covers(versions->source, mb_number_parse(step->from, ".")))
            continue;
        token->owner = mb_number_covers(line_in(step->from), token->number) ? MB_OF_SOURCE
                       : mb_number_covers(line_in(step->to), token->number) ? MB_OF_TARGET
                                                                            : MB_OF_NEITHER;
    }
    if (token->owner != MB_OF_NEITHER)
        token->kind = MB_TOKEN_COMPANION;
    else if (mb_number_covers(versions->source, token->number))
        token->owner = MB_OF_SOURCE;
    else if (mb_number_covers(versions->target, token->number))
        token->owner = MB_OF_TARGET;
}

static bool keep_all(GPtrArray *tokens, const void *versions)
{
    classify(versions, tokens->pdata[tokens->len - 1]);
    return tokens->len < MB_FOUND_TOKEN_LIMIT;
}

static bool keep_own(GPtrArray *tokens, const void *versions)
{
    MbToken *token = tokens->pdata[tokens->len - 1];
    classify(versions, token);
    if (token->owner == MB_OF_NEITHER && token->kind != MB_TOKEN_YEARS)
        g_ptr_array_remove_index(tokens, tokens->len - 1);
    return tokens->len < MB_FOUND_TOKEN_LIMIT;
}

GPtrArray *mb_versions_find_tokens(const MbVersions *versions, const char *text, bool all)
{
    return mb_tokens_sift(text, versions->source_branch, versions->target_branch, all ? keep_all : keep_own, versions);
}

const char *mb_token_get_placeholder(const MbToken *token)
{
    static const char *const placeholders[] = {
        [MB_TOKEN_NUMBER] = "\1version\1",
        [MB_TOKEN_BRANCH] = "\1branch\1",
        [MB_TOKEN_YEARS] = "\1years\1",
        [MB_TOKEN_COMPANION] = "\1companion\1",
    };
    return placeholders[token->kind];
}

char *mb_versions_mask(const MbVersions *versions, const char *text)
{
    g_autoptr(GPtrArray) tokens = mb_versions_find_tokens(versions, text, false);
    GString *mask = g_string_new(NULL);
    size_t done = 0;
    for (guint i = 0; i < tokens->len; i++) {
        const MbToken *token = tokens->pdata[i];
        g_string_append_len(mask, text + done, (gssize)(token->start - done));
        g_string_append(mask, mb_token_get_placeholder(token));
        done = token->start + strlen(token->text);
    }
    return g_string_free(g_string_append(mask, text + done), false);
}

bool mb_versions_mentions_source(const MbVersions *versions, const char *text)
{
    return (versions->source_branch && strstr(text, versions->source_branch)) ||
           (mb_number_is_set(versions->source) &&
            (strstr(text, versions->source_plain) || strstr(text, versions->source_padded)));
}

/* Returns the tokens of @text that @other has fewer of, by key: a table of arrays that lend them. */
static GHashTable *find_surplus(const GPtrArray *text, const GPtrArray *other)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTable *surplus = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < other->len + text->len; i++) {
        MbToken *token = i < other->len ? other->pdata[i] : text->pdata[i - other->len];
        char *name = g_strconcat(token->key, " ", token->text, NULL);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) + (i < other->len ? 1 : -1);
        g_hash_table_insert(counts, name, GINT_TO_POINTER(count));
        if (count >= 0 || token->kind == MB_TOKEN_YEARS)
            continue;
        if (!g_hash_table_contains(surplus, token->key))
            g_hash_table_insert(surplus, token->key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(surplus, token->key), token);
    }
    return surplus;
}

static bool is_step(const MbVersions *versions, const MbToken *from, const MbToken *to, bool in_bump)
{
    if (from->kind == MB_TOKEN_BRANCH || to->kind == MB_TOKEN_BRANCH)
        return from->kind == to->kind && from->owner == MB_OF_SOURCE && to->owner == MB_OF_TARGET;
    if (from->owner == MB_OF_SOURCE)
        return mb_number_is_set(versions->target) ? to->owner == MB_OF_TARGET
                                                  : mb_number_precedes(versions->source, to->number);
    return in_bump && from->number.parts[0] == to->number.parts[0] && from->number.parts[1] + 1 == to->number.parts[1];
}

/* Of the @added tokens that @from may have become, lends the first that is spelt alike, else the first. */
static const MbToken *find_successor(const MbVersions *versions, const MbToken *from, const GPtrArray *added,
                                     bool in_bump)
{
    const MbToken *found = NULL;
    for (guint i = 0; added && i < added->len; i++) {
        const MbToken *to = added->pdata[i];
        if (!is_step(versions, from, to, in_bump))
            continue;
        if (to->number.count == from->number.count && g_str_equal(to->link, from->link))
            return to;
        found = found ? found : to;
    }
    return found;
}

void mb_versions_learn(MbVersions *versions, const char *path, const char *before, const char *after, bool in_bump)
{
    if (!in_bump && !mb_versions_mentions_source(versions, before))
        return;
    g_autoptr(GPtrArray) old_tokens = mb_versions_find_tokens(versions, before, true);
    g_autoptr(GPtrArray) new_tokens = mb_versions_find_tokens(versions, after, true);
    if (MAX(old_tokens->len, new_tokens->len) > TOKEN_LIMIT || versions->steps->len > STEP_LIMIT)
        return;
    g_autoptr(GHashTable) removed = find_surplus(old_tokens, new_tokens);
    g_autoptr(GHashTable) added = find_surplus(new_tokens, old_tokens);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < old_tokens->len; i++) {
        const MbToken *from = old_tokens->pdata[i];
        const GPtrArray *gone = g_hash_table_lookup(removed, from->key);
        bool is_gone = false;
        if (!gone || !g_hash_table_add(seen, g_strjoin(" ", from->key, from->link, from->text, NULL)))
            continue;
        for (guint j = 0; j < gone->len && !is_gone; j++)
            is_gone = g_str_equal(((const MbToken *)gone->pdata[j])->text, from->text);
        const MbToken *to = find_successor(versions, from, g_hash_table_lookup(added, from->key), in_bump);
        if (!is_gone || !to)
            continue;
        const MbStep step = { g_strdup(path),
                              g_strdup(from->key),
                              g_strdup(from->link),
                              g_strdup(from->text),
                              g_strdup(to->text),
                              from->kind == MB_TOKEN_BRANCH,
                              in_bump };
        g_ptr_array_add(versions->steps, g_memdup2(&step, sizeof step));
    }
}

bool mb_versions_may_declare(const MbVersions *versions, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    for (size_t i = 0; versions->target_is_declared && mb_declared_file(i); i++)
        if (g_str_equal(name, mb_declared_file(i)))
            return true;
    return !versions->target_is_declared && mb_number_is_set(versions->target);
}

bool mb_versions_is_bump(const MbVersions *versions, const char *path, const char *before, const char *after)
{
    if (versions->target_is_declared) {
        g_autofree char *name = g_path_get_basename(path);
        g_autofree char *was = mb_declared_version(name, before);
        g_autofree char *now = mb_declared_version(name, after);
        return mb_number_covers(versions->target, mb_number_parse(now, ".")) &&
               !mb_number_covers(versions->target, mb_number_parse(was, "."));
    }
    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(step_free);
    MbVersions trial = *versions;
    trial.steps = steps;
    mb_versions_learn(&trial, path, before, after, false);
    return steps->len > 0;
}

static bool is_from_source(const MbVersions *versions, const MbStep *step)
{
    return !step->is_branch && mb_number_covers(versions->source, mb_number_parse(step->from, "."));
}

/* Takes the line to which most of the steps lead, if there is a clear majority. */
static void infer_target(MbVersions *versions)
{
    const MbStep *leader = NULL;
    guint lead = 0;
    guint total = 0;
    for (guint i = 0; i < versions->steps->len; i++) { /* Boyer and Moore's majority vote */
        const MbStep *step = versions->steps->pdata[i];
        if (!is_from_source(versions, step))
            continue;
        total++;
        leader = lead == 0 ? step : leader;
        lead = mb_number_compare(line_in(step->to), line_in(leader->to)) == 0 ? lead + 1 : lead - 1;
    }
    if (lead >= (mb_versions_are_distinctive(versions) ? 1 : LEAST_STEPS_TO_INFER) && 2 * lead > total)
        versions->target = line_in(leader->to);
}

static void file_under(GHashTable *index, const char *name, MbStep *step)
{
    if (!g_hash_table_contains(index, name))
        g_hash_table_insert(index, g_strdup(name), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(index, name), step);
}

static void index_by_name(MbVersions *versions, MbStep *step, GHashTable *seen)
{
    g_autofree char *place = g_strjoin("\n", step->key, step->path, NULL);
    file_under(versions->by_place, place, step);
    if (g_hash_table_add(seen, g_strdup_printf("%s\n%s\n%s\n%s\n%d%d", step->key, step->link, step->from, step->to,
                                               step->is_branch, step->in_bump)))
        file_under(versions->by_key, step->key, step);
}

static void index_by_shape(MbVersions *versions, MbStep *step)
{
    g_autofree char *shape = g_strjoin("\n", step->link, step->from, NULL);
    g_hash_table_insert(versions->by_shape, g_strjoin("\n", shape, step->path, NULL), step);
    if (!g_hash_table_contains(versions->by_shape, shape))
        g_hash_table_insert(versions->by_shape, g_steal_pointer(&shape), step);
}

void mb_versions_conclude(MbVersions *versions)
{
    if (!mb_number_is_set(versions->target))
        infer_target(versions);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < versions->steps->len; i++) {
        MbStep *step = versions->steps->pdata[i];
        bool reaches_target = mb_number_covers(versions->target, mb_number_parse(step->to, "."));
        if (reaches_target || !is_from_source(versions, step))
            index_by_name(versions, step, seen);
        if (reaches_target && *step->link)
            index_by_shape(versions, step);
        if (step->in_bump || !g_hash_table_contains(versions->by_result, step->to))
            g_hash_table_insert(versions->by_result, step->to, step);
    }
}
