/* Puts a change on its head branch. A head found on the remote is used only if it gives the tree that this run worked
 * out. */
#include "bot/jobs/deliver/private.h"

#include "bot/git/history.h"
#include "bot/git/merge.h"
#include "rules/resolve/release_only.h"
#include "rules/text.h"

bool mb_delivery_start_over(MbDelivery *d, const char *branch)
{
    return mb_result_set(d->result, MB_STATUS_AGAIN, MB_NO_OID, "'%s' keeps moving", branch);
}

char *mb_delivery_words(const MbDelivery *d, const char *text, MbStage stage)
{
    return stage == MB_STAGE_LANDING && !d->change->is_resolved ? g_strdup(text) : mb_text_without_skip_ci(text);
}

bool mb_delivery_gives_tree(MbRepo *repo, MbOid target, MbOid head, MbOid tree, bool *gives, GError **error)
{
    g_autoptr(MbMerge) merge = mb_merge_commits(repo, target, head, error);
    if (merge)
        *gives = mb_merge_is_clean(merge) && mb_oid_equal(merge->tree, tree);
    return merge != NULL;
}

/* A head that still serves is kept, since a new one would start its checks and reviews over. With @may_lag, it may
 * stand on an older tip of the target. */
static bool head_serves(MbDelivery *d, const char *message, bool may_lag, bool *serves, GError **error)
{
    MbRepo *repo = d->project->repo;
    MbOid target_tip = d->proposal->target_tip;
    *serves = false;
    if (!mb_oid_is_set(d->proposal->head_tip))
        return true;
    g_autoptr(MbCommit) head = mb_commit_read(repo, d->proposal->head_tip, error);
    if (!head)
        return false;
    if (d->change->is_merge ? head->parent_count != 2 || !mb_oid_equal(head->parents[1], d->change->source_tip)
                            : head->parent_count != 1)
        return true;
    if (mb_oid_equal(head->parents[0], target_tip)) {
        g_autofree char *sealed = mb_seal_message(message, d->change->tree);
        *serves = mb_oid_equal(head->tree, d->change->tree) && g_str_equal(head->message, sealed);
        return true;
    }
    g_autofree char *checkable = mb_text_without_skip_ci(head->message);
    bool lags = false;
    bool reaches_as_far = mb_release_only_is_marked(head->message) == mb_release_only_is_marked(message);
    /* Once its pull request has ended, by a squash say, it has no review to keep, and its words may be out of date. */
    bool is_under_review = d->proposal->pull || !d->project->forge;
    if (may_lag && is_under_review && reaches_as_far && g_str_equal(checkable, head->message) &&
        !mb_history_contains(repo, target_tip, head->parents[0], &lags, error))
        return false;
    return !lags || mb_delivery_gives_tree(repo, target_tip, head->id, d->change->tree, serves, error);
}

bool mb_delivery_write_commit(MbDelivery *d, MbOid merged, const char *message, MbOid *commit, GError **error)
{
    g_autofree char *sealed = mb_seal_message(message, d->change->tree);
    const MbOid parents[] = { d->proposal->target_tip, merged };
    return mb_project_commit(d->project, d->change->tree, parents, sealed, commit, error);
}

bool mb_delivery_choose_head(MbDelivery *d, MbStage stage, bool may_lag, MbOid *head, GError **error)
{
    *head = d->proposal->head_tip;
    if (d->proposal->has_people)
        return true;
    if (stage == MB_STAGE_CONFLICT) {
        *head = d->change->source_tip;
        return true;
    }
    g_autofree char *message = mb_delivery_words(d, d->change->message, stage);
    bool serves = false;
    return head_serves(d, message, may_lag, &serves, error) &&
           (serves ||
            mb_delivery_write_commit(d, d->change->is_merge ? d->change->source_tip : MB_NO_OID, message, head, error));
}

bool mb_delivery_publish(MbDelivery *d, MbStage stage, bool may_lag, bool *published, GError **error)
{
    MbOid head;
    if (!mb_delivery_choose_head(d, stage, may_lag, &head, error) ||
        !mb_proposal_move_head(d->proposal, head, published, error))
        return false;
    if (!*published)
        return mb_delivery_start_over(d, d->proposal->head);
    g_autofree char *title = mb_delivery_words(d, d->change->title, stage);
    const MbWords words = { title, d->change->body };
    return mb_proposal_publish(d->proposal, words, stage, d->change->source_tip, error);
}
