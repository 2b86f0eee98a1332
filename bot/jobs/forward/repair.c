/* Goes on from a head to which people have added commits: the source's news go on top of those, and the head is what
 * gets merged. */
#include "bot/jobs/forward/attempt.h"

#include "bot/git/history.h"
#include "bot/jobs/forward/leftover.h"
#include "bot/jobs/survey/swallow.h"
#include "rules/resolve/report.h"
#include "rules/text.h"

static char *describe_news(const MbAttempt *attempt, const MbPlan *update)
{
    GString *message = g_string_new(NULL);
    g_string_printf(message, "Add the news of %s to its forward merge\n", attempt->source.name);
    for (guint i = 0; i < update->notes->len; i++) {
        g_autofree char *note = mb_text_inert(update->notes->pdata[i]);
        g_string_append_printf(message, "\n%s\n", note);
    }
    g_autofree char *hunks = mb_report_plain(update->resolution->hunks);
    g_string_append_printf(message, "%s%s", *hunks ? "\n" : "", hunks);
    return g_string_free(message, false);
}

/* People's own merge may hold what is release-only, and only they can tell whether on purpose. */
static void hold_for_requests(MbProposal *proposal, const GPtrArray *requests)
{
    if (requests->len == 0)
        return;
    GString *hold = g_string_new(proposal->hold ? proposal->hold : "people's commits need a check");
    for (guint i = 0; i < requests->len; i++)
        g_string_append_printf(hold, "%s %s", i == 0 ? "." : "", (const char *)requests->pdata[i]);
    g_free(proposal->hold);
    proposal->hold = g_string_free(hold, false);
}

bool mb_attempt_follow_people(MbAttempt *attempt, const MbPlan *plan, GHashTable *labelled, GError **error)
{
    MbRepo *repo = attempt->project->repo;
    MbTip head = { attempt->proposal->head, attempt->proposal->head_tip };
    char *swallowed = NULL;
    if (!mb_swallow_check_head(attempt->project, head.tip, attempt->source, attempt->target, &swallowed, error))
        return false;
    if (swallowed) { /* whoever reviews it needs this warning, whatever else holds it */
        g_free(attempt->proposal->hold);
        attempt->proposal->hold = swallowed;
    }
    hold_for_requests(attempt->proposal, plan->requests);
    bool has_source = false;
    if (!mb_history_contains(repo, head.tip, attempt->source.tip, &has_source, error))
        return false;
    if (!has_source && !attempt->proposal->declined) {
        g_autoptr(MbPlan) update =
            mb_plan_forward(repo, attempt->project->config, (MbTip){ attempt->target.name, head.tip }, attempt->source,
                            labelled, error);
        if (!update || update->certainty != MB_CERTAIN)
            return update &&
                   mb_attempt_ask_for_repair(attempt, update->resolution->merge, update, head, attempt->source, error);
        g_autofree char *message = describe_news(attempt, update);
        const MbOid parents[] = { head.tip, attempt->source.tip };
        bool moved = false;
        if (!mb_project_commit(attempt->project, update->resolution->tree, parents, message, &head.tip, error) ||
            !mb_proposal_move_head(attempt->proposal, head.tip, &moved, error))
            return false;
        if (!moved)
            return mb_result_set(attempt->result, MB_STATUS_AGAIN, MB_NO_OID, "'%s' keeps moving", head.name);
    }

    g_autoptr(MbMerge) merge = mb_merge_commits(repo, attempt->target.tip, head.tip, error);
    if (!merge || !mb_merge_is_clean(merge))
        return merge && mb_attempt_ask_for_repair(attempt, merge, NULL, head, attempt->target, error);
    g_autofree char *leftover = NULL;
    if (!mb_leftover_find(repo, merge->tree, attempt->target.tip, attempt->source.tip, &leftover, error))
        return false;
    if (!leftover)
        return mb_attempt_offer(attempt, merge->tree, NULL, error);
    merge->doubt = g_strdup_printf("The repair left conflict markers in %s; push a commit without them.", leftover);
    return mb_attempt_ask_for_repair(attempt, merge, NULL, head, attempt->target, error);
}
