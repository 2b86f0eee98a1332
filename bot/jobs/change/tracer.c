/* What tracing knows of a change whatever the tip, worked out once. */
#include "bot/jobs/change/tracer.h"

#include "bot/git/edits.h"
#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "rules/revert/message.h"

MbTracer *mb_tracer_new(MbRepo *repo, const MbPastChange *change, const GArray *tips, GError **error)
{
    g_autoptr(GPtrArray) files = mb_tree_diff(repo, change->before, change->last->id, error);
    MbSince *since = files ? mb_since_read(repo, tips, change->before, error) : NULL;
    if (!since)
        return NULL;
    MbTracer *tracer = g_new(MbTracer, 1);
    *tracer = (MbTracer){
        .repo = repo,
        .change = change,
        .since = since,
        .readings = g_new0(MbReading, mb_since_get_commits(since)->len),
        .files = g_steal_pointer(&files),
        .origins = mb_message_list_picked(change->last->message),
        .title = mb_message_read_title(change->last->message),
        .copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .partial = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .merged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .edits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)mb_edits_free),
    };
    return tracer;
}

void mb_tracer_free(MbTracer *tracer)
{
    if (!tracer)
        return;
    for (guint i = 0; i < mb_since_get_commits(tracer->since)->len; i++) {
        g_free(tracer->readings[i].title);
        g_strfreev(tracer->readings[i].reverted);
    }
    g_free(tracer->readings);
    mb_since_free(tracer->since);
    g_ptr_array_unref(tracer->files);
    g_strfreev(tracer->origins);
    g_free(tracer->title);
    g_hash_table_unref(tracer->copies);
    g_hash_table_unref(tracer->partial);
    g_hash_table_unref(tracer->edits);
    g_hash_table_unref(tracer->merged);
    g_free(tracer);
}

bool mb_tracer_contains(const MbTracer *tracer, MbOid tip, MbOid commit)
{
    return mb_since_contains(tracer->since, tip, commit);
}

/* Stores whether @step, made on @start, gives @tree. */
static bool applies_as(MbRepo *repo, MbStep step, MbOid start, MbOid tree, bool *does, GError **error)
{
    g_autoptr(MbMerge) merge = mb_merge_against(repo, step.before, start, step.after, error);
    *does = merge && mb_merge_is_clean(merge) && mb_oid_equal(merge->tree, tree);
    return merge != NULL;
}

/* Many tips lead back to the one merge with which the change came. */
static bool merge_finds_step(MbTracer *tracer, MbStep step, const MbCommit *commit, bool *has, GError **error)
{
    g_autofree char *key = g_strconcat(step.before.hex, "..", step.after.hex, " ", commit->tree.hex, NULL);
    void *known = NULL;
    if (g_hash_table_lookup_extended(tracer->merged, key, NULL, &known)) {
        *has = known != NULL;
        return true;
    }
    if (!applies_as(tracer->repo, step, commit->id, commit->tree, has, error))
        return false;
    g_hash_table_insert(tracer->merged, g_steal_pointer(&key), GINT_TO_POINTER(*has));
    return true;
}

bool mb_tracer_has_step(MbTracer *tracer, MbStep step, const MbCommit *commit, bool follows_renames, bool *has,
                        GError **error)
{
    g_autofree char *key = g_strconcat(step.before.hex, "..", step.after.hex, NULL);
    MbEdits *edits = g_hash_table_lookup(tracer->edits, key);
    if (!edits) {
        if (!(edits = mb_edits_new(tracer->repo, step.before, step.after, error)))
            return false;
        g_hash_table_insert(tracer->edits, g_steal_pointer(&key), edits);
    }
    MbEditsVerdict verdict = MB_EDITS_UNTOLD;
    if (!mb_edits_judge(edits, commit->tree, &verdict, error))
        return false;
    *has = verdict == MB_EDITS_THERE;
    return verdict != MB_EDITS_UNTOLD || !follows_renames || merge_finds_step(tracer, step, commit, has, error);
}

bool mb_tracer_is_copy(MbTracer *tracer, const MbCommit *commit, bool *is_copy, GError **error)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(tracer->copies, commit->id.hex, NULL, &known)) {
        *is_copy = known != NULL;
        return true;
    }
    g_autoptr(GPtrArray) files = mb_tree_diff(tracer->repo, commit->parents[0], commit->tree, error);
    if (!files)
        return false;
    *is_copy = files->len == tracer->files->len;
    for (guint i = 0; *is_copy && i < files->len; i++)
        *is_copy = g_str_equal(((MbFile *)files->pdata[i])->path, ((MbFile *)tracer->files->pdata[i])->path);
    const MbStep step = { tracer->change->before, tracer->change->last->id };
    if (*is_copy && !applies_as(tracer->repo, step, commit->parents[0], commit->tree, is_copy, error))
        return false;
    g_hash_table_insert(tracer->copies, g_strdup(commit->id.hex), GINT_TO_POINTER(*is_copy));
    return true;
}

static bool alters_cleanly(MbRepo *repo, MbStep step, const MbCommit *commit, bool *does, GError **error)
{
    g_autoptr(MbMerge) merge = mb_merge_against(repo, step.before, commit->id, step.after, error);
    *does = merge && mb_merge_is_clean(merge) && !mb_oid_equal(merge->tree, commit->tree);
    return merge != NULL;
}

bool mb_tracer_is_partly_left(MbTracer *tracer, const MbCommit *subject, const MbCommit *undoer, const MbCommit *now,
                              bool *is_left, GError **error)
{
    const MbStep undoing = { subject->id, subject->parents[0] };
    g_autofree char *key = g_strconcat(subject->id.hex, " ", undoer->id.hex, NULL);
    void *known = NULL;
    if (!g_hash_table_lookup_extended(tracer->partial, key, NULL, &known)) {
        bool is_gits = false;
        bool was_left = false;
        if (!applies_as(tracer->repo, undoing, undoer->parents[0], undoer->tree, &is_gits, error) ||
            (!is_gits && !alters_cleanly(tracer->repo, undoing, undoer, &was_left, error)))
            return false;
        known = GINT_TO_POINTER(was_left);
        g_hash_table_insert(tracer->partial, g_steal_pointer(&key), known);
    }
    *is_left = false;
    return !known || alters_cleanly(tracer->repo, undoing, now, is_left, error);
}

/* A cherry-pick keeps the author's time, but so do the halves of a commit that was split. */
static bool is_silent_copy(const MbTracer *tracer, const MbCommit *commit, const MbCommit *original, bool *is,
                           GError **error)
{
    *is = false;
    if (commit->author.time != original->author.time || !g_str_equal(commit->author.email, original->author.email))
        return true;
    g_autofree char *title = mb_message_read_title(commit->message);
    g_autofree char *original_title = mb_message_read_title(original->message);
    bool follows = true;
    if (g_str_equal(title, original_title) &&
        !mb_history_contains(tracer->repo, commit->id, original->id, &follows, error))
        return false;
    if (follows)
        return true;
    g_autoptr(GPtrArray) files = mb_tree_diff(tracer->repo, commit->parents[0], commit->tree, error);
    for (guint i = 0; files && i < files->len; i++)
        for (guint j = 0; j < tracer->files->len && !*is; j++)
            *is = g_str_equal(((MbFile *)files->pdata[i])->path, ((MbFile *)tracer->files->pdata[j])->path);
    return files != NULL;
}

/* Stores in *brings whether @commit is one of the change's parts, or a copy of one. */
static bool weigh_part(const MbTracer *tracer, const MbCommit *commit, GStrv picked, MbBrings *brings, GError **error)
{
    for (guint i = 0; i < tracer->change->parts->len && *brings == MB_BRINGS_NOTHING; i++) {
        const MbCommit *part = tracer->change->parts->pdata[i];
        bool is_own = mb_oid_equal(commit->id, part->id);
        bool is_part = is_own || mb_ids_name(picked, part->id);
        if (!is_part && !is_silent_copy(tracer, commit, part, &is_part, error))
            return false;
        if (is_part)
            *brings = is_own ? MB_BRINGS_OWN_PART : MB_BRINGS_PART;
    }
    return true;
}

static bool weigh_arrival(MbTracer *tracer, const MbCommit *commit, MbBrings *brings, GError **error)
{
    const MbPastChange *change = tracer->change;
    g_auto(GStrv) picked = mb_message_list_picked(commit->message);
    bool is_found = false;
    if (!mb_change_is_rebased(change)) {
        bool is_copy = mb_ids_name(picked, change->last->id);
        bool is_origin = mb_ids_name(tracer->origins, commit->id);
        is_found = is_copy || is_origin || mb_oid_equal(commit->id, change->last->id);
        if (!is_found && !is_silent_copy(tracer, commit, change->last, &is_found, error))
            return false;
        /* Where several cherry-picks were squashed into one commit, the two do not cover each other. */
        if (is_found)
            *brings = (is_copy && picked[1]) || (is_origin && tracer->origins[1]) ? MB_BRINGS_PART : MB_BRINGS_ALL;
    }
    if (!weigh_part(tracer, commit, picked, brings, error))
        return false;

    bool is_alike = strstr(commit->subject, tracer->title) || strstr(commit->subject, change->title);
    if (*brings != MB_BRINGS_NOTHING || !is_alike || commit->parent_count > 1)
        return true;
    if (!mb_tracer_is_copy(tracer, commit, &is_found, error))
        return false;
    if (is_found)
        *brings = MB_BRINGS_ALL;
    return true;
}

/* The pattern is slow on long messages, and few of them have either word. */
static bool is_revert(const MbCommit *commit)
{
    g_autofree char *text = g_ascii_strdown(commit->message, -1);
    return (strstr(text, "revert") || strstr(text, "reapply")) && mb_revert_is_revert(commit->message);
}

const MbReading *mb_tracer_read(MbTracer *tracer, guint place, GError **error)
{
    const MbCommit *commit = mb_since_get_commits(tracer->since)->pdata[place];
    MbReading *reading = &tracer->readings[place];
    if (reading->is_read)
        return reading;
    if (!weigh_arrival(tracer, commit, &reading->brings, error))
        return NULL;
    if (commit->parent_count == 1 && is_revert(commit)) {
        reading->title = mb_message_read_title(commit->message);
        reading->reverted = mb_message_list_reverted(commit->message);
    }
    reading->is_read = true;
    return reading;
}
