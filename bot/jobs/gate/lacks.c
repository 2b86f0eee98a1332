/* Gathers the facts that rules/gate/verdict.h judges. */
#include "bot/forge/runs.h"
#include "bot/git/history.h"
#include "bot/git/merge.h"
#include "bot/git/tree.h"
#include "bot/jobs/gate/look.h"
#include "bot/jobs/heads.h"
#include "bot/jobs/survey.h"
#include "rules/gate/verdict.h"
#include "rules/text.h"

enum {
    HABIT_COMMITS = 50
};

static void find_stops(const MbLook *look, GPtrArray *lacks)
{
    const char *label = mb_hold_find_label(look->project->config, look->pull);
    for (guint i = 0; i < look->memory->holders->len; i++) {
        g_autofree char *name = mb_text_code(look->memory->holders->pdata[i]);
        mb_reasons_add(lacks, "An `/unhold`: %s has put it on hold.", name);
    }
    if (label) {
        g_autofree char *name = mb_text_code(label);
        mb_reasons_add(lacks, "An `/unhold`: it has the label %s.", name);
    }
    if (look->pull->is_draft)
        mb_reasons_add(lacks, "The draft to be marked ready.");
}

static bool add_changes(MbRepo *repo, MbOid before, MbOid after, GPtrArray *paths, GError **error)
{
    g_autoptr(GPtrArray) files = mb_tree_diff(repo, before, after, error);
    for (guint i = 0; files && i < files->len; i++)
        g_ptr_array_add(paths, g_strdup(((const MbFile *)files->pdata[i])->path));
    return files != NULL;
}

/* A rename shows as both its paths. So does one on the base, which takes the head's change to another path. */
static GPtrArray *list_changes(MbRepo *repo, MbOid base, MbOid head, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) forks = mb_history_merge_bases(repo, base, head, error);
    g_autoptr(MbMerge) merge = forks ? mb_merge_commits(repo, base, head, error) : NULL;
    if (!merge || (mb_oid_is_set(merge->tree) && !add_changes(repo, base, merge->tree, paths, error)))
        return NULL;
    for (guint i = 0; i < merge->clashes->len; i++)
        g_ptr_array_add(paths, g_strdup(((const MbClash *)merge->clashes->pdata[i])->path));
    for (guint i = 0; i < forks->len; i++)
        if (!add_changes(repo, g_array_index(forks, MbOid, i), head, paths, error))
            return NULL;
    return g_steal_pointer(&paths);
}

/* Stores NULL if the base has no such file. One that cannot be read is an error, never a file without owners. */
static bool read_owners(const MbLook *look, MbOid base, MbOwners **owners, GError **error)
{
    MbRepo *repo = look->project->repo;
    MbOwnersDialect dialect = mb_forge_get_kind(look->project->forge)->owners;
    for (const char *const *place = mb_owners_get_places(dialect); *place; place++) {
        MbEntry entry = { 0 };
        if (!mb_tree_find(repo, base, *place, &entry, error))
            return false;
        if (entry.mode == MB_MODE_ABSENT || entry.mode == MB_MODE_TREE)
            continue;
        g_autofree char *text = mb_text_file_read(repo, entry, MB_OWNERS_SIZE_LIMIT, error);
        if (text)
            *owners = mb_owners_parse(text, dialect);
        else
            g_prefix_error(error, "%s: ", *place);
        return text != NULL;
    }
    return true;
}

static bool add_teams(const MbLook *look, const MbOwnerNeed *need, const GPtrArray *approvers, GPtrArray *approving,
                      GError **error)
{
    for (char **owner = need->owners; *owner; owner++) {
        bool is_team = **owner == '@' && strchr(*owner, '/');
        for (guint i = 0; is_team && i < approvers->len && !mb_names_find(approving, *owner); i++) {
            bool is_member = false;
            if (!mb_forge_is_in_team(look->project->forge, *owner + 1, approvers->pdata[i], &is_member, error))
                return false;
            if (is_member)
                g_ptr_array_add(approving, g_strdup(*owner));
        }
    }
    return true;
}

static bool weigh_owners(const MbLook *look, MbOid base, const GPtrArray *approvers, GPtrArray *lacks, GError **error)
{
    g_autoptr(MbOwners) owners = NULL;
    if (!read_owners(look, base, &owners, error))
        return false;
    if (!owners)
        return true;
    g_autoptr(GPtrArray) paths = list_changes(look->project->repo, base, look->pull->head_commit, error);
    if (!paths)
        return false;
    g_autoptr(GPtrArray) needs = mb_owners_find(owners, paths);
    g_autoptr(GPtrArray) approving = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < approvers->len; i++)
        g_ptr_array_add(approving, g_strconcat("@", approvers->pdata[i], NULL));
    for (guint i = 0; i < needs->len; i++)
        if (!add_teams(look, needs->pdata[i], approvers, approving, error))
            return false;
    mb_verdict_on_owners(needs, approving, lacks);
    return true;
}

static bool weigh_reviews(MbLook *look, MbOid base, const MbProtection *rules, GPtrArray *lacks, GError **error)
{
    g_autoptr(GPtrArray) reviews = mb_forge_list_reviews(look->project->forge, look->pull, error);
    g_autoptr(GPtrArray) writers = g_ptr_array_new_with_free_func(g_free);
    if (!reviews)
        return false;
    for (guint i = 0; i < reviews->len; i++)
        if (!mb_look_note_writer(look, ((const MbReview *)reviews->pdata[i])->author, writers, error))
            return false;
    const MbDeed *retarget = mb_deeds_find_last(look->deeds, MB_DEED_RETARGET, NULL);
    const MbReviewFacts facts = { .author = look->pull->author,
                                  .reviews = reviews,
                                  .writers = writers,
                                  .current = look->current,
                                  .retargeted = retarget ? retarget->time : 0,
                                  .needed = MAX(look->project->config->gate.approvals, rules->approvals) };
    g_autoptr(GPtrArray) approvers = mb_verdict_on_reviews(&facts, lacks);
    return weigh_owners(look, base, approvers, lacks, error);
}

/* On GitHub a job has no check until the jobs that it needs have ended, and a workflow that cannot start has none. */
static bool add_workflows(const MbLook *look, GHashTable *checks, GError **error)
{
    MbForge *forge = look->project->forge;
    if (!mb_forge_get_kind(forge)->checks_lag_behind_runs || mb_ci_sum(checks, NULL) != MB_CI_GREEN)
        return true;
    g_autoptr(GPtrArray) runs = mb_forge_list_runs(forge, look->pull->head_commit, error);
    for (guint i = 0; runs && i < runs->len; i++) {
        const MbRun *run = runs->pdata[i];
        if (mb_run_is_of_pull(run, look->pull) && (run->outcome == MB_CI_PENDING || run->outcome == MB_CI_RED))
            g_hash_table_insert(checks, g_strdup(run->name), GINT_TO_POINTER(run->outcome));
    }
    return runs != NULL;
}

/* The checks that the branch's rules name are left to the forge, which knows their patterns and who must report them.
 */
static bool weigh_checks(const MbLook *look, MbOid base, const MbProtection *rules, GPtrArray *lacks, GError **error)
{
    const GPtrArray *required = look->project->config->gate.checks;
    g_autoptr(GHashTable) checks = mb_forge_read_checks(look->project->forge, look->pull->head_commit, error);
    if (!checks || !add_workflows(look, checks, error))
        return false;
    g_autoptr(GHashTable) usual = NULL;
    if (required->len == 0 && !rules->checks && mb_ci_sum(checks, NULL) == MB_CI_GREEN &&
        !(usual = mb_forge_read_checks(look->project->forge, base, error)))
        return false;
    mb_verdict_on_checks(&(MbCheckFacts){ checks, required, usual }, lacks);
    return true;
}

static bool shares_trail(const MbLink *link, GHashTable *commits)
{
    for (guint i = 0; link->trail && i < link->trail->len; i++)
        if (g_hash_table_contains(commits, ((const MbCommit *)link->trail->pdata[i])->id.hex))
            return true;
    return false;
}

/* A version branch that is no link has only its number to go by. */
static bool is_newer(const MbLook *look, guint index)
{
    int place = mb_chain_find(look->chain, look->pull->base);
    if (place >= 0)
        return (int)index > place;
    const MbLink *link = look->chain->links->pdata[index];
    const MbLink *first = look->chain->links->pdata[0];
    MbNumber number = mb_survey_number(look->project->config, look->pull->base);
    return mb_number_precedes(number, mb_number_is_set(link->number) ? link->number : first->number);
}

/* People forward by hand under any branch name, so it is the commits that tell. */
static bool weigh_direction(const MbLook *look, MbOid base, bool *is_forward, GPtrArray *lacks, GError **error)
{
    const MbRange own = { .tip = look->pull->head_commit, .hidden = { base } };
    g_autoptr(GPtrArray) commits = mb_history_list(look->project->repo, own, error);
    if (!commits)
        return false;
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < commits->len; i++)
        g_hash_table_add(ids, ((MbCommit *)commits->pdata[i])->id.hex);

    *is_forward = mb_pull_has_head(look->pull, MB_FORWARD_PREFIX);
    for (guint i = 0; i < look->chain->links->len; i++) {
        const MbLink *link = look->chain->links->pdata[i];
        if (g_str_equal(link->name, look->pull->base) || !shares_trail(link, ids))
            continue;
        g_autofree char *name = mb_text_code(link->name);
        if (is_newer(look, i))
            mb_reasons_add(lacks, "A head without the commits of %s: a newer branch is never merged into an older one.",
                           name);
        else
            *is_forward = true;
    }
    return true;
}

static bool weigh_method(const MbLook *look, MbOid base, const MbProtection *rules, MbMethod *method, GPtrArray *lacks,
                         GError **error)
{
    MbMethod asked = look->memory->wish.method;
    const MbRange recent = { .tip = base, .first_parent = true, .limit = HABIT_COMMITS };
    g_autoptr(GPtrArray) history = mb_history_list(look->project->repo, recent, error);
    MbMethodFacts facts = { .asked = asked != MB_METHOD_AUTO ? asked : look->project->config->gate.method,
                            .rules = rules,
                            .history = history };
    if (!history || !weigh_direction(look, base, &facts.is_forward, lacks, error) ||
        !mb_forge_read_methods(look->project->forge, &facts.settings, error))
        return false;
    *method = mb_verdict_on_method(&facts, lacks);
    return true;
}

bool mb_look_find_lacks(MbLook *look, GPtrArray *lacks, MbMethod *method, MbProtection *rules, GError **error)
{
    MbProject *project = look->project;
    MbOid base;
    MbRight right = MB_RIGHT_NONE;
    if (!mb_repo_branch_tip(project->repo, look->pull->base, &base, error) ||
        !mb_forge_read_protection(project->forge, look->pull->base, true, rules, error) ||
        !mb_look_read_right(look, look->memory->wish.asker, &right, error))
        return false;
    if (!mb_oid_is_set(base))
        return mb_fail(error, MB_ERROR_GIT, "branch '%s' has not been fetched yet", look->pull->base);
    find_stops(look, lacks);
    /* The bot may be on the list, and must not lend its place there to every writer. */
    if ((rules->rules & MB_RULE_RESTRICTED) && right < MB_RIGHT_ADMIN)
        mb_reasons_add(lacks, "A request from an administrator: only listed people may merge into this branch.");
    return weigh_reviews(look, base, rules, lacks, error) && weigh_checks(look, base, rules, lacks, error) &&
           weigh_method(look, base, rules, method, lacks, error);
}
