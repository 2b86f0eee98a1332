/* Observes a repository for rules/chain: which branches form the chain, and where one of them flows. */
#include "bot/jobs/survey.h"

#include "bot/git/history.h"
#include "bot/jobs/survey/tree_version.h"
#include "rules/chain/forwards.h"
#include "rules/chain/habits.h"
#include "rules/chain/last.h"
#include "rules/chain/names.h"
#include "rules/chain/twins.h"

/* Trails reach back this far from the newest tip, and hold at most so many commits each. */
#define TRAIL_SPAN (3 * 365 * MB_DAY)
#define TRAIL_LIMIT 5000

static bool read_time(MbRepo *repo, MbOid id, int64_t *time, GError **error)
{
    g_autoptr(MbCommit) commit = mb_commit_read(repo, id, error);
    if (commit)
        *time = commit->committer.time;
    return commit != NULL;
}

GPtrArray *mb_survey_releases(MbRepo *repo, GError **error)
{
    g_autoptr(GPtrArray) tags = mb_repo_list_tags(repo, error);
    if (!tags)
        return NULL;
    g_autoptr(GPtrArray) releases = mb_releases_new();
    for (unsigned i = 0; i < tags->len; i++) {
        const MbRef *tag = tags->pdata[i];
        MbNumber number = mb_name_release(tag->name);
        int64_t time = 0;
        if (!mb_number_is_set(number))
            continue;
        if (!read_time(repo, tag->commit, &time, error))
            return NULL;
        mb_releases_add(releases, (MbRelease){ g_strdup(tag->name), number, tag->commit, time });
    }
    return g_steal_pointer(&releases);
}

static GPtrArray *read_first_parents(MbRepo *repo, MbOid tip, size_t limit, GError **error)
{
    return mb_history_list(repo, (MbRange){ .tip = tip, .first_parent = true, .limit = limit }, error);
}

static bool observe_copies(MbRepo *repo, MbLastFacts *facts, GError **error)
{
    for (unsigned i = 0; i < MIN(facts->history->len, G_N_ELEMENTS(facts->copies)); i++) {
        const MbCommit *merge = facts->history->pdata[i];
        if (merge->parent_count < 2)
            continue;
        g_autoptr(MbCommit) merged = mb_commit_read(repo, merge->parents[1], error);
        bool contained = true;
        if (!merged || (mb_oid_equal(merged->tree, merge->tree) &&
                        !mb_history_contains(repo, merged->id, merge->parents[0], &contained, error)))
            return false;
        facts->copies[i] = !contained;
    }
    return true;
}

/* Follows first parents, since a merge base can cost a walk through the whole history. */
static bool observe_fork(MbRepo *repo, MbOid newest, MbLastFacts *facts, GError **error)
{
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < facts->history->len; i++)
        g_hash_table_add(own, ((MbCommit *)facts->history->pdata[i])->id.hex);
    g_autoptr(GPtrArray) theirs = read_first_parents(repo, newest, MB_LAST_HISTORY, error);
    for (unsigned i = 0; theirs && i < theirs->len && !mb_oid_is_set(facts->fork); i++)
        if (g_hash_table_contains(own, ((MbCommit *)theirs->pdata[i])->id.hex))
            facts->fork = ((MbCommit *)theirs->pdata[i])->id;
    return theirs != NULL;
}

static bool find_last(MbRepo *repo, MbChain *chain, const MbConfig *config, const MbRefFacts *refs, GError **error)
{
    g_autoptr(GPtrArray) candidates = mb_chain_last_candidates(chain, config, refs);
    const MbLink *newest = mb_chain_get_last(chain);
    g_autofree char *newest_version = NULL;
    if (candidates->len > 0 && newest && !mb_tree_version(repo, newest->tip, &newest_version, error))
        return false;
    for (unsigned i = 0; i < candidates->len; i++) {
        const MbRef *branch = candidates->pdata[i];
        g_autofree char *version = NULL;
        g_autoptr(GPtrArray) history = read_first_parents(repo, branch->commit, MB_LAST_HISTORY, error);
        if (!history || !mb_tree_version(repo, branch->commit, &version, error))
            return false;
        MbLastFacts facts = { branch, version, newest_version, history, { false }, MB_NO_OID };
        if (!observe_copies(repo, &facts, error) || (newest && !observe_fork(repo, newest->tip, &facts, error)))
            return false;
        if (mb_chain_offer_last(chain, refs, &facts))
            break;
    }
    return true;
}

static bool observe_twin(MbRepo *repo, MbLink *const *twins, unsigned count, const MbLink *twin, const MbLink *next,
                         MbTwinFacts *facts, GError **error)
{
    g_autoptr(GArray) bases = mb_history_merge_bases(repo, twin->tip, next->tip, error);
    if (!bases)
        return false;
    for (unsigned i = 0; i < bases->len; i++) {
        MbOid base = g_array_index(bases, MbOid, i);
        bool shared = false;
        for (unsigned j = 0; j < count && !shared; j++)
            if (twins[j] != twin && !mb_history_contains(repo, twins[j]->tip, base, &shared, error))
                return false;
        facts->own |= !shared;
        facts->whole |= mb_oid_equal(base, twin->tip);
    }
    return true;
}

/* From the newest down, so that the next link is settled by the time that it is asked. */
static bool settle_twins(MbRepo *repo, MbChain *chain, const char *default_branch, GError **error)
{
    const MbLink *next = NULL;
    for (unsigned i = chain->links->len; i-- > 0;) {
        MbLink *const *links = (MbLink *const *)chain->links->pdata;
        if (links[i]->twin && (i == 0 || mb_chain_count_twins(chain, i - 1) == 1)) {
            unsigned count = mb_chain_count_twins(chain, i);
            g_autofree MbTwinFacts *facts = g_new0(MbTwinFacts, count);
            for (unsigned j = 0; next && j < count; j++)
                if (!observe_twin(repo, links + i, count, links[i + j], next, &facts[j], error))
                    return false;
            mb_chain_settle_twins(chain, i, facts, next ? next->name : NULL, default_branch);
        }
        const MbLink *link = chain->links->pdata[i];
        next = link->twin ? next : link;
    }
    return true;
}

/* Where a trail is cut short, *horizon moves up to there: what lies beyond would pass for the next trail's own. */
static bool walk_trail(MbRepo *repo, MbLink *link, GHashTable *walked, int64_t *horizon, GError **error)
{
    MbOid id = link->tip;
    while (mb_oid_is_set(id) && !g_hash_table_contains(walked, id.hex)) {
        g_autoptr(MbCommit) commit = mb_commit_read(repo, id, error);
        if (!commit)
            return false;
        if (link->trail->len == TRAIL_LIMIT)
            *horizon = MAX(*horizon, commit->committer.time);
        if (link->trail->len == TRAIL_LIMIT || commit->committer.time <= *horizon)
            return true;
        id = commit->parent_count > 0 ? commit->parents[0] : (MbOid){ 0 };
        g_hash_table_add(walked, commit->id.hex);
        g_ptr_array_add(link->trail, g_steal_pointer(&commit));
    }
    link->fork = id;
    return true;
}

static bool walk_trails(MbRepo *repo, MbChain *chain, GError **error)
{
    int64_t horizon = INT64_MIN;
    for (unsigned i = 0; i < chain->links->len; i++) {
        MbLink *link = chain->links->pdata[i];
        if (!read_time(repo, link->tip, &link->time, error))
            return false;
        horizon = MAX(horizon, link->time - TRAIL_SPAN);
    }
    g_autoptr(GHashTable) walked = g_hash_table_new(g_str_hash, g_str_equal);
    MbLink *last = mb_chain_get_last(chain);
    MbLink *trunk = last && !mb_number_is_set(last->number) ? last : NULL;
    if (trunk && !walk_trail(repo, trunk, walked, &horizon, error))
        return false;
    for (unsigned i = 0; i < chain->links->len; i++)
        if (chain->links->pdata[i] != trunk && !walk_trail(repo, chain->links->pdata[i], walked, &horizon, error))
            return false;
    return true;
}

static MbChain *survey_chain(MbRepo *repo, const MbConfig *config, const MbRefFacts *refs, GError **error)
{
    g_autoptr(MbChain) chain = mb_chain_from_names(config, refs, error);
    if (!chain || !find_last(repo, chain, config, refs, error) ||
        !settle_twins(repo, chain, refs->default_branch, error) || !walk_trails(repo, chain, error))
        return NULL;
    mb_chain_find_forwards(chain, config);
    mb_chain_decide_states(chain, config, refs->releases);
    mb_chain_decide_flow(chain, config);
    return g_steal_pointer(&chain);
}

MbChain *mb_survey_chain(MbRepo *repo, const MbConfig *config, const char *default_branch, GError **error)
{
    g_autoptr(GPtrArray) branches = mb_repo_list_branches(repo, error);
    g_autoptr(GPtrArray) releases = branches ? mb_survey_releases(repo, error) : NULL;
    const MbRefFacts refs = { branches, releases, default_branch, NULL };
    return releases ? survey_chain(repo, config, &refs, error) : NULL;
}

/* A name that the configured pattern leaves out still tells its age. */
MbNumber mb_survey_number(const MbConfig *config, const char *branch)
{
    MbNumber number = { 0 };
    if (config->branches.pattern && mb_name_match(config->branches.pattern, branch, &number, NULL) &&
        mb_number_is_set(number))
        return number;
    return mb_name_number(branch);
}

static MbRoute *route_direct(MbRepo *repo, const MbConfig *config, const char *default_branch, const MbRef *source,
                             const MbRef *target, GError **error)
{
    g_autofree char *source_version = NULL;
    g_autofree char *target_version = NULL;
    if (!mb_tree_version(repo, source->commit, &source_version, error) ||
        !mb_tree_version(repo, target->commit, &target_version, error))
        return NULL;
    return mb_route_direct(config, default_branch,
                           (MbEnd){ source->name, mb_survey_number(config, source->name), source_version },
                           (MbEnd){ target->name, mb_survey_number(config, target->name), target_version }, error);
}

MbRoute *mb_survey_route(MbRepo *repo, const MbConfig *config, const char *default_branch, const char *source,
                         const char *to, GError **error)
{
    g_autoptr(GPtrArray) branches = mb_repo_list_branches(repo, error);
    if (!branches)
        return NULL;
    const MbRef *from = mb_refs_find(branches, source);
    const MbRef *into = mb_refs_find(branches, to);
    if (!from || (to && !into)) {
        mb_fail(error, MB_ERROR_CONFIG, "branch '%s' does not exist; check its name, or push it first",
                from ? to : source);
        return NULL;
    }
    if (into)
        return route_direct(repo, config, default_branch, from, into, error);

    g_autoptr(GPtrArray) releases = mb_survey_releases(repo, error);
    const MbRefFacts refs = { branches, releases, default_branch, source };
    g_autoptr(MbChain) chain = releases ? survey_chain(repo, config, &refs, error) : NULL;
    return chain ? mb_route_through(chain, source, error) : NULL;
}
