/* Gathers what rules/release/cut needs to know: the new end of the chain, and what the last cut left in git. */
#include <string.h>

#include "bot/git/history.h"
#include "bot/jobs/release/cut_private.h"
#include "bot/jobs/survey.h"
#include "bot/jobs/survey/tree_version.h"

enum {
    SEARCH_LIMIT = 2000
};

/* The latest record of one branch's cut. */
typedef struct {
    const char *branch;
    char *version;
    int64_t time;
} Record;

static void record_clear(Record *record)
{
    g_free(record->version);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Record, record_clear)

char *mb_cutting_head(const char *branch, const char *target)
{
    return g_strdup_printf(MB_BOT_BRANCH_PREFIX "cut/%s-on-%s", branch, target);
}

/* Takes in the records among the commits that @tip has and @hidden lacks. @has_work may be NULL. */
static bool search(MbRepo *repo, MbOid tip, MbOid hidden, Record *record, bool *has_work, GError **error)
{
    const MbRange range = { .tip = tip, .hidden = { hidden }, .limit = SEARCH_LIMIT };
    g_autoptr(GPtrArray) commits = mb_history_list(repo, range, error);
    for (guint i = 0; commits && i < commits->len; i++) {
        const MbCommit *commit = commits->pdata[i];
        g_autofree char *version = mb_cut_read_record(commit->message, record->branch);
        if (!version && commit->parent_count < 2 && has_work)
            *has_work = true;
        if (version && (!record->version || commit->committer.time >= record->time)) {
            g_free(record->version);
            record->version = g_steal_pointer(&version);
            record->time = commit->committer.time;
        }
    }
    return commits != NULL;
}

/* A head that was left to people has successors, whose names go on from its own. */
static bool search_proposals(MbRepo *repo, const MbCutFacts *facts, Record *record, GError **error)
{
    const MbLink *trunk = facts->ends.trunk;
    g_autofree char *head = mb_cutting_head(record->branch, trunk->name);
    const MbRef *latest = NULL;
    for (guint i = 0; i < facts->refs->branches->len; i++) {
        const MbRef *branch = facts->refs->branches->pdata[i];
        if (g_str_has_prefix(branch->name, head) && (!latest || strverscmp(branch->name, latest->name) > 0))
            latest = branch;
    }
    return !latest || search(repo, latest->commit, trunk->tip, record, NULL, error);
}

static bool find_record(MbCutting *self, MbCutFacts *facts, Record *record, GError **error)
{
    MbRepo *repo = self->project->repo;
    const MbCutEnds *ends = &facts->ends;
    record->branch = ends->newest->name;
    if (!search(repo, ends->newest->tip, ends->previous ? ends->previous->tip : MB_NO_OID, record,
                &facts->newest_has_work, error))
        return false;
    self->is_recorded = record->version != NULL;
    if (ends->trunk && (!search(repo, ends->trunk->tip, ends->newest->tip, record, &facts->trunk_has_work, error) ||
                        !search_proposals(repo, facts, record, error)))
        return false;
    facts->recorded = record->version;
    facts->record_age = g_get_real_time() / G_USEC_PER_SEC - record->time;
    return true;
}

bool mb_cutting_observe(MbCutting *self, GError **error)
{
    const MbProject *project = self->project;
    MbRepo *repo = project->repo;
    self->chain = mb_survey_chain(repo, project->config, project->default_branch, error);
    g_autoptr(GPtrArray) branches = self->chain ? mb_repo_list_branches(repo, error) : NULL;
    g_autoptr(GPtrArray) releases = branches ? mb_survey_releases(repo, error) : NULL;
    if (!releases)
        return false;

    const MbRefFacts refs = { branches, releases, project->default_branch, NULL };
    MbCutFacts facts = {
        .config = project->config, .refs = &refs, .ends = mb_cut_find_ends(self->chain), .wanted = self->options.version
    };
    g_autofree char *trunk_version = NULL;
    g_autofree char *newest_version = NULL;
    g_auto(Record) record = { 0 };
    if ((facts.ends.trunk && !mb_tree_version(repo, facts.ends.trunk->tip, &trunk_version, error)) ||
        (facts.ends.newest && (!mb_tree_version(repo, facts.ends.newest->tip, &newest_version, error) ||
                               !find_record(self, &facts, &record, error))))
        return false;
    if (facts.ends.trunk && facts.ends.newest && !mb_oid_equal(facts.ends.trunk->tip, facts.ends.newest->tip) &&
        !mb_history_contains(repo, facts.ends.newest->tip, facts.ends.trunk->tip, &facts.trunk_is_behind, error))
        return false;
    facts.trunk_version = trunk_version;
    facts.newest_version = newest_version;

    const MbCutPlan *plan = self->cut->plan = mb_cut_plan(&facts, error);
    if (!plan)
        return false;
    self->source_tip = mb_refs_find(branches, plan->source)->commit;
    self->branch_tip = plan->exists ? mb_refs_find(branches, plan->branch)->commit : MB_NO_OID;
    return true;
}
