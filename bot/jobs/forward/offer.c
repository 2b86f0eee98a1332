/* Puts a forward merge into words, and hands it to delivery. */
#include "bot/jobs/forward/attempt.h"

#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/jobs/conflict_report.h"
#include "bot/jobs/deliver.h"
#include "bot/jobs/deliver/inherited.h"
#include "bot/jobs/heads.h"
#include "rules/resolve/report.h"
#include "rules/template.h"
#include "rules/text.h"

#define ASK_FOR_REVIEW "A person decides whether this lands. Use a merge commit: never squash or rebase."

enum {
    COMMITS_COUNTED = 1000
};

char *mb_attempt_fill(const MbAttempt *attempt, const char *template)
{
    g_autofree char *source = mb_text_name(attempt->source.name);
    g_autofree char *target = mb_text_name(attempt->target.name);
    const char *const values[] = { "source",
                                   source,
                                   "target",
                                   target,
                                   "source_commit",
                                   attempt->source.tip.hex,
                                   "target_commit",
                                   attempt->target.tip.hex,
                                   NULL };
    return mb_template_fill(template, values);
}

static void add_paragraph(GString *text, const char *paragraph)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(paragraph));
    if (*trimmed)
        g_string_append_printf(text, "%s\n\n", trimmed);
}

static void add_plan(GString *body, GString *message, const MbPlan *plan)
{
    for (guint i = 0; i < plan->notes->len; i++) {
        g_autofree char *markdown = mb_text_prose(plan->notes->pdata[i]);
        g_autofree char *line = mb_text_line(plan->notes->pdata[i]);
        g_autofree char *plain = mb_text_inert(line);
        add_paragraph(body, markdown);
        add_paragraph(message, plain);
    }
    g_autofree char *markdown = mb_report_markdown(plan->resolution->hunks);
    g_autofree char *plain = mb_report_plain(plan->resolution->hunks);
    if (*markdown)
        add_paragraph(body, "### Conflicts");
    add_paragraph(body, markdown);
    add_paragraph(message, plain);
}

/* Fills in the words of @change and delivers it. @details follow the pull request's usual opening. */
static bool deliver(MbAttempt *attempt, MbChange change, const char *details, const MbPlan *plan, GError **error)
{
    const MbConfig *config = attempt->project->config;
    g_autofree char *title = mb_attempt_fill(attempt, config->forward.title);
    g_autofree char *opening = mb_attempt_fill(attempt, config->forward.body);
    g_autofree char *subject = mb_attempt_fill(attempt, config->forward.message);
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GString) message = g_string_new(NULL);
    add_paragraph(body, opening);
    add_paragraph(body, details);
    add_paragraph(message, subject);
    if (plan)
        add_plan(body, message, plan);
    g_string_append_printf(message, "Mergebot-Forward: %s into %s\n", attempt->source.name, attempt->target.name);

    change.source = attempt->source.name;
    change.source_tip = attempt->source.tip;
    change.is_merge = true;
    change.title = g_strstrip(title);
    change.body = body->str;
    change.message = message->str;
    return mb_deliver(attempt->proposal, &change, attempt->result, error);
}

static void list_conflicts(MbResult *result, const MbMerge *merge)
{
    for (guint i = 0; i < merge->clashes->len; i++)
        g_ptr_array_add(result->conflicts, g_strdup(((MbClash *)merge->clashes->pdata[i])->path));
}

static char *describe(MbAttempt *attempt, const MbPlan *plan, GError **error)
{
    const MbRange news = { .tip = attempt->source.tip, .hidden = { attempt->target.tip }, .limit = COMMITS_COUNTED };
    g_autoptr(GPtrArray) commits = mb_history_list(attempt->project->repo, news, error);
    if (!commits)
        return NULL;
    const GPtrArray *hunks = plan ? plan->resolution->hunks : NULL;
    g_autofree char *summary =
        hunks && hunks->len > 0 ? mb_report_summary(hunks) : g_strdup(plan ? "no conflict" : "with people's changes");
    GString *reason = g_string_new(NULL);
    g_string_printf(reason, "%u%s commit%s, %s", commits->len, commits->len == COMMITS_COUNTED ? " or more" : "",
                    commits->len == 1 ? "" : "s", summary);
    if (attempt->hop->state == MB_STATE_FROZEN)
        g_string_append_printf(reason, "; '%s' is frozen", attempt->target.name);
    else if (hunks && hunks->len > 0 && attempt->project->config->forward.resolve == MB_RESOLVE_PROPOSE)
        g_string_append(reason, "; forward.resolve says: propose");
    for (guint i = 0; plan && i < plan->notes->len; i++)
        g_string_append_printf(reason, "%s %s", i == 0 ? "." : "", (const char *)plan->notes->pdata[i]);
    return g_string_free(reason, false);
}

bool mb_attempt_offer(MbAttempt *attempt, MbOid tree, const MbPlan *plan, GError **error)
{
    g_autofree char *reason = describe(attempt, plan, error);
    if (!reason)
        return false;
    bool needs_review = attempt->hop->state == MB_STATE_FROZEN || (plan && plan->certainty != MB_CERTAIN);
    const MbChange change = { .certainty = needs_review ? MB_LIKELY : MB_CERTAIN,
                              .is_resolved = plan && (plan->resolution->hunks->len > 0 || plan->notes->len > 0),
                              .tree = tree,
                              .reason = reason };
    if (plan)
        list_conflicts(attempt->result, plan->resolution->merge);
    if (!attempt->proposal->hold)
        return deliver(attempt, change, needs_review ? ASK_FOR_REVIEW : "", plan, error);
    g_autofree char *hold = mb_text_prose(attempt->proposal->hold);
    g_autofree char *details = g_strconcat(ASK_FOR_REVIEW "\n\nWhy: ", hold, NULL);
    return deliver(attempt, change, details, plan, error);
}

/* Stores the partial branch's tip, and whether the bot may replace it: not if a person has worked on it. */
static bool observe_partial(MbAttempt *attempt, const char *branch, MbCommit **commit, bool *is_ours, GError **error)
{
    MbOid tip;
    if (!mb_repo_branch_tip(attempt->project->repo, branch, &tip, error) ||
        (mb_oid_is_set(tip) && !(*commit = mb_commit_read(attempt->project->repo, tip, error))))
        return false;
    *is_ours = !*commit || mb_seal_is_intact(*commit);
    return true;
}

bool mb_attempt_drop_partial(MbAttempt *attempt, GError **error)
{
    g_autofree char *branch = mb_head_of_hop(MB_PARTIAL_PREFIX, attempt->source.name, attempt->target.name);
    g_autoptr(MbCommit) commit = NULL;
    g_auto(MbPush) push = { 0 };
    bool is_ours = false;
    if (attempt->result->status == MB_STATUS_CONFLICT || attempt->result->status == MB_STATUS_AGAIN)
        return true;
    return observe_partial(attempt, branch, &commit, &is_ours, error) &&
           (!commit || !is_ours || mb_project_push(attempt->project, branch, commit->id, MB_NO_OID, &push, error));
}

/* Pushes what is settled to a branch that is never merged, for a person's commands to copy from. It has conflict
 * markers, so it cannot be the pull request's head. Stores none if there is nothing to offer, or no way to. */
static bool push_partial(MbAttempt *attempt, const MbPlan *plan, MbOid *partial, GError **error)
{
    const MbResolution *resolution = plan->resolution;
    MbProject *project = attempt->project;
    *partial = MB_NO_OID;
    if (resolution->settled->len + resolution->partly_settled->len + plan->notes->len == 0 || project->dry_run ||
        resolution->merge->doubt || !mb_oid_is_set(resolution->merge->tree))
        return true;
    g_autofree char *branch = mb_head_of_hop(MB_PARTIAL_PREFIX, attempt->source.name, attempt->target.name);
    g_autoptr(MbCommit) former = NULL;
    bool is_ours = false;
    MbOid tree;
    if (!mb_tree_edit(project->repo, resolution->merge->tree, resolution->settled, &tree, error) ||
        !mb_tree_edit(project->repo, tree, resolution->partly_settled, &tree, error) ||
        !observe_partial(attempt, branch, &former, &is_ours, error))
        return false;
    if (former && mb_oid_equal(former->tree, tree))
        *partial = former->id;
    if (mb_oid_is_set(*partial) || !is_ours)
        return true;

    g_autofree char *message =
        mb_seal_message("The settled part of a forward merge; never merge this [skip ci]\n\n", tree);
    const MbOid parents[] = { attempt->target.tip, MB_NO_OID };
    g_auto(MbPush) push = { 0 };
    MbOid commit;
    if (!mb_project_commit(project, tree, parents, message, &commit, error) ||
        !mb_project_push(project, branch, former ? former->id : MB_NO_OID, commit, &push, error))
        return false;
    *partial = push.outcome == MB_PUSH_DONE ? commit : MB_NO_OID;
    return true;
}

bool mb_attempt_ask_for_repair(MbAttempt *attempt, const MbMerge *merge, const MbPlan *plan, MbTip ours, MbTip theirs,
                               GError **error)
{
    MbConflict conflict = { merge, ours, theirs, plan ? plan->resolution : NULL, MB_NO_OID };
    MbResult *result = attempt->result;
    g_autofree char *reason = mb_conflict_summary(&conflict);
    const MbChange change = { .certainty = MB_UNSETTLED, .reason = reason };
    list_conflicts(result, merge);
    if (!mb_inherited_find(attempt->proposal, attempt->source.name, attempt->source.tip, false, error))
        return false;
    if (attempt->proposal->inherited) /* no branch of the bot's is made, so there is none for commands to name */
        return deliver(attempt, change, "", plan, error);
    if (plan && !attempt->proposal->declined && !push_partial(attempt, plan, &conflict.partial, error))
        return false;
    result->commands = mb_conflict_commands(attempt->proposal, &conflict);

    g_autofree char *report = attempt->project->forge
                                  ? mb_conflict_report(attempt->project->repo, &conflict, result->commands, error)
                                  : g_strdup("");
    return report && deliver(attempt, change, report, plan, error);
}
