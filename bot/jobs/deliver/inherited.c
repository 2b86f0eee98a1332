/* Finds a forward's pull request that is not mergebot's. */
#include "bot/jobs/deliver/inherited.h"

#include "bot/git/history.h"
#include "bot/jobs/heads.h"
#include "bot/sys/log.h"
#include "rules/pattern.h"

enum {
    MEMORY_SECONDS = 90 * 24 * 60 * 60,
    MOST_FETCHES = 10,
};

static void warn_of_doubt(const MbPull *pull, const GError *error)
{
    mb_log(MB_LOG_WARNING, "cannot tell whether #%" G_GINT64_FORMAT " is this forward: %s", pull->number,
           error->message);
}

/* Only these are worth fetching; their commits decide. */
static bool sounds_like_repair(const MbPull *pull)
{
    static MbPattern *words;
    mb_pattern_builtin(&words, "(?i)(?<![a-z])(?:merge|forward|conflicts?)(?![a-z])", MB_PATTERN_SEARCH);
    return !mb_pull_has_head(pull, MB_BOT_BRANCH_PREFIX) &&
           (mb_pattern_test(words, pull->head) || mb_pattern_test(words, pull->title));
}

/* Whether @pull has commits of the source that the target lacks. */
static bool carries_source(const MbProposal *proposal, const MbPull *pull, MbOid source_tip, GError **error)
{
    MbRepo *repo = proposal->project->repo;
    if (!mb_project_fetch_pull(proposal->project, pull, error))
        return false;
    g_autoptr(GArray) shared = mb_history_merge_bases(repo, pull->head_commit, source_tip, error);
    bool has_arrived = true;
    for (guint i = 0; shared && i < shared->len && has_arrived; i++)
        if (!mb_history_contains(repo, proposal->target_tip, g_array_index(shared, MbOid, i), &has_arrived, error))
            return false;
    return !has_arrived;
}

/* One that cannot be fetched must not hold up a forward. */
static bool is_repair(const MbProposal *proposal, const MbPull *pull, MbOid source_tip)
{
    g_autoptr(GError) error = NULL;
    bool found = carries_source(proposal, pull, source_tip, &error);
    if (error)
        warn_of_doubt(pull, error);
    return found;
}

/* Whoever can read a repository can open a pull request in it, also between its own branches. An App has no role to ask
 * for, but opens one only where it was given that right. */
static bool is_from_insider(MbForge *forge, const MbPull *pull, bool *is_insider, GError **error)
{
    g_autoptr(GError) fault = NULL;
    MbRight right = MB_RIGHT_NONE;
    if (!pull->is_from_fork && g_str_has_suffix(pull->author, "[bot]")) {
        right = MB_RIGHT_WRITE;
    } else if (!mb_forge_read_right(forge, pull->author, &right, &fault)) {
        if (fault->code != MB_ERROR_CONFIG) {
            g_propagate_error(error, g_steal_pointer(&fault));
            return false;
        }
        warn_of_doubt(pull, fault); /* the forge will never tell */
    }
    *is_insider = right >= MB_RIGHT_WRITE;
    return true;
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
        bool is_plain = !pull->is_from_fork && g_str_equal(pull->head, source);
        bool counts = is_plain || (sounds_like_repair(pull) && fetches++ < MOST_FETCHES);
        if (counts && !is_from_insider(project->forge, pull, &counts, error))
            return false;
        if (counts && is_plain) {
            chosen = i;
        } else if (counts && is_repair(proposal, pull, source_tip)) {
            chosen = i;
            break;
        }
    }
    proposal->has_sought = true;
    proposal->inherited = chosen < pulls->len ? g_ptr_array_steal_index(pulls, chosen) : NULL;
    mb_cache_write(project->cache, key, proposal->inherited ? "some" : "none", MEMORY_SECONDS);
    return true;
}
