/* Keeps the request to merge in step with the forge's record. */
#include "bot/git/history.h"
#include "bot/git/merge.h"
#include "bot/jobs/gate/look.h"
#include "bot/jobs/heads.h"
#include "rules/gate/commands.h"
#include "rules/text.h"

enum {
    LAG_SECONDS = 2 * 60
};

/* A label that stayed on would look like a request that still stands. */
static bool cancel(MbLook *look, const char *asker, const char *flaw, GError **error)
{
    const MbPull *pull = look->pull;
    const char *label = mb_names_find(pull->labels, look->project->config->gate.label);
    if (label && !mb_forge_remove_label(look->project->forge, pull, label, error))
        return false;
    look->hooks.record(look->hooks.data, "merge a pull request", "cancelled", flaw, pull->url);
    g_autofree char *name = mb_text_code(asker);
    return mb_look_end_wish(look,
                            g_strdup_printf("**Not merging.** The request by %s does not count: %s.\n\n"
                                            "Someone with write access can look at %s and ask again.",
                                            name, flaw, pull->head_commit.hex),
                            error);
}

static bool take_up_label(MbLook *look, const char *label, const char *self, GError **error)
{
    MbGateMemory *memory = look->memory;
    const MbDeed *deed = mb_deeds_find_last(look->deeds, MB_DEED_LABEL, label);
    if (!deed || deed->id == memory->label_deed)
        return true;
    MbRight right = MB_RIGHT_NONE;
    if (!mb_look_read_right(look, deed->actor, &right, error))
        return false;
    memory->label_deed = deed->id;
    bool is_bots_own = mb_pull_has_head(look->pull, MB_BOT_BRANCH_PREFIX) && g_ascii_strcasecmp(deed->actor, self) == 0;
    if (is_bots_own || mb_look_explain_unmergeable(look->pull) ||
        (memory->wish.asker && memory->wish.order >= deed->order))
        return true;
    if (right < MB_RIGHT_WRITE)
        return memory->wish.asker || cancel(look, deed->actor, "the label takes write access", error);
    const MbWish wish = { .asker = g_strdup(deed->actor), .order = deed->order, .method = memory->wish.method };
    mb_wish_clear(&memory->wish);
    memory->wish = wish;
    return mb_look_leave_queue(look, error);
}

static bool still_stands(const MbLook *look)
{
    if (!look->memory->wish.comment)
        return mb_names_find(look->pull->labels, look->project->config->gate.label) != NULL;
    for (guint i = 0; i < look->comments->len; i++) {
        const MbComment *comment = look->comments->pdata[i];
        if (comment->id != look->memory->wish.comment)
            continue;
        g_autoptr(GPtrArray) said = mb_commands_read(comment->body);
        for (guint k = 0; k < said->len; k++)
            if (g_str_equal(((const MbSaid *)said->pdata[k])->name, "merge"))
                return true;
    }
    return false;
}

static bool base_holds(const MbLook *look, MbOid commit, bool *holds, GError **error)
{
    MbOid base;
    return mb_repo_branch_tip(look->project->repo, look->pull->base, &base, error) &&
           (!mb_oid_is_set(base) || mb_history_contains(look->project->repo, base, commit, holds, error));
}

/* Stores in *before the head that @id updates, if it merges the base in and does nothing else; else none. The bot's
 * name on the push is not enough: it also rebuilds its own proposals, and may share a person's account. */
static bool read_update(MbLook *look, MbOid id, MbOid *before, GError **error)
{
    MbRepo *repo = look->project->repo;
    bool is_there = false;
    *before = MB_NO_OID;
    if (mb_oid_is_set(id) && !mb_history_contains(repo, look->pull->head_commit, id, &is_there, error))
        return false;
    if (!is_there)
        return true;
    g_autoptr(MbCommit) commit = mb_commit_read(repo, id, error);
    if (!commit || commit->parent_count != 2)
        return commit != NULL;
    bool is_from_base = false;
    if (!base_holds(look, commit->parents[1], &is_from_base, error))
        return false;
    if (!is_from_base && /* the base may have moved since this job's fetch */
        !(mb_remote_fetch(look->project->remote, error) && base_holds(look, commit->parents[1], &is_from_base, error)))
        return false;
    if (!is_from_base)
        return true;
    g_autoptr(MbMerge) merge = mb_merge_commits(repo, commit->parents[0], commit->parents[1], error);
    if (merge && mb_merge_is_clean(merge) && mb_oid_equal(merge->tree, commit->tree))
        *before = commit->parents[0];
    return merge != NULL;
}

/* Walks the pushes from the newest, for as long as they follow the wish or are updates that lead up to the head. */
static bool weigh_pushes(MbLook *look, const char *self, GPtrArray *writers, GError **error)
{
    MbOid oldest = look->pull->head_commit;
    MbOid updated = MB_NO_OID;
    const MbDeed *update = NULL;
    g_ptr_array_add(look->current, g_strdup(oldest.hex));
    for (guint i = look->deeds->len; i > 0; i--) {
        const MbDeed *push = look->deeds->pdata[i - 1];
        if (push->kind != MB_DEED_PUSH)
            continue;
        /* It is an update only of the head that the push before it had left. */
        if (update && mb_oid_is_set(updated) && mb_oid_equal(updated, push->commit)) {
            g_ptr_array_add(look->updates, g_strdup(update->commit.hex));
            if (mb_oid_equal(update->commit, oldest)) {
                oldest = updated;
                g_ptr_array_add(look->current, g_strdup(oldest.hex));
            }
        }
        bool follows_wish = push->order >= look->memory->wish.order;
        if (!follows_wish && !mb_oid_equal(push->commit, oldest))
            break;
        update = g_ascii_strcasecmp(push->actor, self) == 0 ? push : NULL;
        if (update ? !read_update(look, push->commit, &updated, error)
                   : follows_wish && !mb_look_note_writer(look, push->actor, writers, error))
            return false;
    }
    return true;
}

static MbSighting take_sighting(const MbLook *look)
{
    MbSighting sighting = { look->pull->head_commit, 0 };
    for (guint i = 0; i < look->comments->len; i++)
        sighting.order = MAX(sighting.order, ((const MbComment *)look->comments->pdata[i])->order);
    for (guint i = 0; i < look->deeds->len; i++)
        sighting.order = MAX(sighting.order, ((const MbDeed *)look->deeds->pdata[i])->order);
    return sighting;
}

/* A busy forge is given time to write a push down, before the wish is cancelled for want of that. */
static bool await_record(MbLook *look, GError **error)
{
    MbGateMemory *memory = look->memory;
    int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    if (!mb_deeds_lag(look->deeds, look->pull->head_commit))
        memory->lags_since = 0;
    else if (!memory->lags_since)
        memory->lags_since = now;
    return !memory->lags_since || now - memory->lags_since > LAG_SECONDS ||
           (mb_look_save(look, error) &&
            mb_fail(error, MB_ERROR_NETWORK, "the forge has yet to record the last push to the pull request"));
}

static bool test_wish(MbLook *look, const char *self, GError **error)
{
    MbGateMemory *memory = look->memory;
    MbWish *wish = &memory->wish;
    const MbPull *pull = look->pull;
    if (!still_stands(look))
        return cancel(look, wish->asker, "it has been withdrawn", error);
    MbRight right = MB_RIGHT_NONE;
    if (!mb_look_read_right(look, wish->asker, &right, error))
        return false;
    if (right < MB_RIGHT_WRITE)
        return cancel(look, wish->asker, "that account no longer has write access", error);

    g_autoptr(GPtrArray) writers = g_ptr_array_new_with_free_func(g_free);
    if (!await_record(look, error) || !mb_project_fetch_pull(look->project, pull, error) ||
        !weigh_pushes(look, self, writers, error))
        return false;
    const MbConsentFacts facts = {
        pull->head_commit, pull->base, look->deeds, writers, look->updates, memory->sighting
    };
    g_autofree char *flaw = mb_consent_find_flaw(wish, &facts);
    if (flaw) {
        memory->sighting = take_sighting(look);
        return cancel(look, wish->asker, flaw, error);
    }
    wish->head = pull->head_commit;
    if (!wish->base)
        wish->base = g_strdup(pull->base);
    return true;
}

bool mb_look_review_wish(MbLook *look, GError **error)
{
    const char *label = mb_names_find(look->pull->labels, look->project->config->gate.label);
    if (!label && !look->memory->wish.asker)
        return true;
    const char *self = mb_forge_get_self(look->project->forge, error);
    look->deeds = self ? mb_forge_list_deeds(look->project->forge, look->pull, error) : NULL;
    return look->deeds && (!label || take_up_label(look, label, self, error)) &&
           (!look->memory->wish.asker || test_wish(look, self, error));
}
