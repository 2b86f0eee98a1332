/* Finds a forward's pull request that is not mergebot's. */
#include "bot/jobs/inherited.h"

#include "bot/git/history.h"
#include "bot/jobs/gate/update.h"
#include "bot/sys/log.h"
#include "rules/pattern.h"

enum {
    MEMORY_SECONDS = 90 * 24 * 60 * 60,
    MOST_FETCHES = 10,
};

/* Only these are worth fetching; their commits decide. */
static bool sounds_like_repair(const MbPull *pull)
{
    static MbPattern *words;
    mb_pattern_builtin(&words, "(?i)(?<![a-z])(?:merge|forward|conflicts?)(?![a-z])", MB_PATTERN_SEARCH);
    return !mb_pull_is_bots(pull, "") && (mb_pattern_test(words, pull->head) || mb_pattern_test(words, pull->title));
}

/* Whether @pull has commits of the source that the target lacks. */
static bool carries_source(const MbProposal *proposal, const MbPull *pull, MbOid source_tip, GError **error)
{
    MbRepo *repo = proposal->project->repo;
    if (!mb_fetch_pull(proposal->project, pull, error))
        return false;
    g_autoptr(GArray) shared = mb_history_merge_bases(repo, pull->head_commit, source_tip, error);
    bool has_arrived = true;
    for (guint i = 0; shared && i < shared->len && has_arrived; i++)
        if (!mb_history_contains(repo, proposal->target_tip, g_array_index(shared, MbOid, i), &has_arrived, error))
            return false;
    return !has_arrived;
}

/* A stranger's fork must not hold up a forward, and neither must a pull request that cannot be read. */
static bool is_repair(const MbProposal *proposal, const MbPull *pull, MbOid source_tip)
{
    g_autoptr(GError) error = NULL;
    MbRight right = MB_RIGHT_WRITE;
    bool found = (!pull->is_from_fork || mb_forge_read_right(proposal->project->forge, pull->author, &right, &error)) &&
                 right >= MB_RIGHT_WRITE && carries_source(proposal, pull, source_tip, &error);
    if (error)
        mb_log(MB_LOG_WARNING, "cannot tell whether #%" G_GINT64_FORMAT " is this forward: %s", pull->number,
               error->message);
    return found;
}

bool mb_inherited_find(MbProposal *proposal, const char *source, MbOid source_tip, bool trusts_memory, GError **error)
{
    MbProject *project = proposal->project;
    if (!project->forge || proposal->pull || proposal->declined || proposal->has_people || proposal->has_sought)
        return true;
    g_autofree char *key = g_strdup_printf("inherited %s %s", source, proposal->target);
    g_autofree char *known = mb_cache_read(project->cache, key);
    if (trusts_memory && g_strcmp0(known, "none") == 0)
        return true;
    g_autoptr(GPtrArray) pulls = mb_forge_list_open_pulls_into(project->forge, proposal->target, error);
    if (!pulls)
        return false;

    guint chosen = pulls->len;
    for (guint i = 0, fetches = 0; i < pulls->len; i++) {
        const MbPull *pull = pulls->pdata[i];
        if (!pull->is_from_fork && g_str_equal(pull->head, source)) {
            chosen = i;
        } else if (sounds_like_repair(pull) && fetches++ < MOST_FETCHES && is_repair(proposal, pull, source_tip)) {
            chosen = i;
            break;
        }
    }
    proposal->has_sought = true;
    proposal->inherited = chosen < pulls->len ? g_ptr_array_steal_index(pulls, chosen) : NULL;
    mb_cache_write(project->cache, key, proposal->inherited ? "some" : "none", MEMORY_SECONDS);
    return true;
}
