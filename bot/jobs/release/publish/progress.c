/* Finds out, from git and the forge alone, which release a run is about and how far earlier runs have taken it. */
#include "bot/forge/releases.h"
#include "bot/git/history.h"
#include "bot/jobs/release/publish/private.h"
#include "bot/jobs/release/tag.h"
#include "bot/jobs/survey/tree_version.h"
#include "bot/sys/log.h"
#include "rules/resolve/release_only.h"

enum {
    HISTORY_LIMIT = 1000
};

/* A release, and its commit on the branch's line of first parents. */
typedef struct {
    MbEdition *edition; /* NULL if none was found */
    MbOid commit;
} Landing;

static void landing_clear(Landing *landing)
{
    g_clear_pointer(&landing->edition, mb_edition_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Landing, landing_clear)

static void adopt(MbPublishing *self, MbEdition *edition)
{
    mb_edition_free(self->report->edition);
    self->report->edition = edition;
}

/* Some projects leave their files behind, and have the true version in their tags alone. */
static bool check_not_overtaken(const MbPublishing *self, const char *declared, GError **error)
{
    MbNumber number = mb_version_number(self->report->edition->version);
    for (guint i = 0; i < self->tags->len; i++) {
        const MbRef *tag = self->tags->pdata[i];
        const char *released = mb_tag_style_read(&self->style, tag->name);
        bool has = false;
        if (released && mb_number_compare(mb_version_number(released), number) > 0 &&
            !mb_history_contains(self->project->repo, self->branch.tip, tag->commit, &has, error))
            return false;
        if (has)
            return mb_fail(error, MB_ERROR_CONFIG, "'%s' declares %s, but has %s already; name the version",
                           self->branch.name, declared, tag->name);
    }
    return true;
}

/* The patches of a line that has a branch are that branch's to release, though main may still declare its version. */
static bool check_not_branched(const MbPublishing *self, const char *declared, GError **error)
{
    const char *version = self->report->edition->version;
    MbNumber number = mb_version_number(version);
    bool is_declared = mb_number_compare(number, mb_version_number(declared)) == 0;
    for (guint i = 0; !is_declared && i < self->chain->links->len; i++) {
        const MbLink *link = self->chain->links->pdata[i];
        MbNumber line = mb_survey_number(self->project->config, link->name);
        if (mb_number_is_set(line) && mb_number_covers(line, number))
            return mb_fail(error, MB_ERROR_CONFIG, "%s would be a version of '%s'; publish that, or name the version",
                           version, link->name);
    }
    return true;
}

/* Makes the report's edition the branch's next, or that of the wanted @version. */
static bool choose(MbPublishing *self, const char *version, GError **error)
{
    g_autofree char *declared = NULL;
    if (!mb_tree_version(self->project->repo, self->branch.tip, &declared, error))
        return false;
    const char *branch = self->branch.name;
    const MbEditionFacts facts = { branch, mb_survey_number(self->project->config, branch), declared, version };
    adopt(self, mb_edition_choose(facts, &self->style, error));
    const MbEdition *edition = self->report->edition;
    if (!edition)
        return false;
    if (!mb_tag_name_is_valid(edition->tag))
        return mb_fail(error, MB_ERROR_CONFIG, "'%s' is not a valid name for a tag; check the version and release.tag",
                       edition->tag);
    return version || mb_number_is_set(facts.line) ||
           (check_not_overtaken(self, declared, error) && check_not_branched(self, declared, error));
}

MbRoute *mb_publish_find_route(const MbPublishing *self, const char *branch, char **why)
{
    if (mb_chain_find(self->chain, branch) < 0) {
        *why = g_strdup_printf("'%s' is no link of the chain", branch);
        return NULL;
    }
    if (self->chain->cherry_picks && !mb_chain_invites(self->chain, self->project->config)) {
        *why = g_strdup("this project cherry-picks between its branches");
        return NULL;
    }
    g_autoptr(GError) doubt = NULL;
    MbRoute *route = mb_route_through(self->chain, branch, &doubt);
    *why = doubt ? g_strdup(doubt->message) : NULL;
    return route;
}

static MbEdition *read_commit(const MbPublishing *self, MbOid id)
{
    g_autoptr(MbCommit) commit = mb_oid_is_set(id) ? mb_commit_read(self->project->repo, id, NULL) : NULL;
    return commit ? mb_edition_read(commit->message, self->branch.name) : NULL;
}

MbEdition *mb_publish_read_head(const MbPublishing *self, const char *head)
{
    MbOid tip = MB_NO_OID;
    if (!mb_repo_branch_tip(self->project->repo, head, &tip, NULL) || !mb_oid_is_set(tip))
        return NULL;
    const MbRange own = { .tip = tip, .hidden = { self->branch.tip }, .first_parent = true, .limit = HISTORY_LIMIT };
    g_autoptr(GPtrArray) commits = mb_history_list(self->project->repo, own, NULL);
    MbEdition *edition = read_commit(self, tip);
    for (guint i = 0; !edition && commits && i < commits->len; i++) /* people may have added to it */
        edition = mb_edition_read(((const MbCommit *)commits->pdata[i])->message, self->branch.name);
    return edition;
}

static MbEdition *read_tag(const MbPublishing *self, const char *tag)
{
    g_autofree char *message = mb_tag_read_message(self->project->repo, tag);
    g_autoptr(MbEdition) edition = mb_edition_read(message, self->branch.name);
    return edition && g_str_equal(edition->tag, tag) ? g_steal_pointer(&edition) : NULL;
}

/* A release that people have tagged counts only at the tip, and only if it is of the branch's line. */
static MbEdition *read_peoples_tag(const MbPublishing *self, const MbRef *tag)
{
    const char *version = mb_tag_style_read(&self->style, tag->name);
    MbNumber line = mb_survey_number(self->project->config, self->branch.name);
    if (!version || !mb_oid_equal(tag->commit, self->branch.tip) ||
        (mb_number_is_set(line) && !mb_number_covers(line, mb_version_number(version))))
        return NULL;
    g_autofree char *number = g_strndup(version, (size_t)(mb_version_suffix(version) - version));
    return mb_edition_new(number, tag->name, self->branch.name);
}

static bool outranks(const MbEdition *one, const MbEdition *other)
{
    int order = mb_number_compare(mb_version_number(one->version), mb_version_number(other->version));
    if (order == 0)
        order = mb_version_is_final(one->version) - mb_version_is_final(other->version);
    return (order != 0 ? order : strcmp(one->version, other->version)) > 0;
}

/* Returns whether @commit is released, and stores the branch's own release of it, if it has one, in @last. */
static bool read_tags(const MbPublishing *self, MbOid commit, Landing *last)
{
    bool is_released = false;
    for (guint i = 0; i < self->tags->len; i++) {
        const MbRef *tag = self->tags->pdata[i];
        if (!mb_oid_equal(tag->commit, commit))
            continue;
        g_autoptr(MbEdition) edition = read_tag(self, tag->name);
        if (!edition)
            edition = read_peoples_tag(self, tag);
        is_released |= edition || mb_tag_style_read(&self->style, tag->name);
        if (edition && (!last->edition || outranks(edition, last->edition))) {
            landing_clear(last);
            *last = (Landing){ g_steal_pointer(&edition), commit };
        }
    }
    return is_released;
}

/* Whoever squashes a pull request may drop its message, and then only the forge knows what the commit is. */
static bool find_merged_pull(const MbPublishing *self, Landing *merged, GError **error)
{
    MbForge *forge = self->project->forge;
    g_autoptr(GPtrArray) pulls = mb_forge_find_pulls(forge, self->head, self->branch.name, error);
    if (!pulls || pulls->len == 0 || ((const MbPull *)pulls->pdata[0])->state != MB_PULL_MERGED)
        return pulls != NULL;
    g_autoptr(MbPull) pull = mb_forge_get_pull(forge, ((const MbPull *)pulls->pdata[0])->number, false, error);
    g_autoptr(GPtrArray) messages = pull ? mb_forge_list_pull_messages(forge, pull, error) : NULL;
    if (!messages)
        return false;
    merged->commit = pull->merge_commit;
    for (guint i = 0; !merged->edition && i < messages->len; i++)
        merged->edition = mb_edition_read(messages->pdata[i], self->branch.name);
    return true;
}

static MbEdition *read_landing(const MbPublishing *self, const MbCommit *commit, Landing *merged)
{
    if (merged->edition && mb_oid_equal(merged->commit, commit->id))
        return g_steal_pointer(&merged->edition);
    MbEdition *edition = mb_edition_read(commit->message, self->branch.name);
    return edition || commit->parent_count != 2 ? edition : read_commit(self, commit->parents[1]);
}

/* Anyone can write a trailer. It counts if the files bear it out, and naming its version would give that very tag. */
static bool drop_unless_due(const MbPublishing *self, Landing *landing, GError **error)
{
    const MbEdition *claimed = landing->edition;
    const char *branch = self->branch.name;
    g_autofree char *declared = NULL;
    if (!mb_tree_version(self->project->repo, landing->commit, &declared, error))
        return false;
    const MbEditionFacts facts = { branch, mb_survey_number(self->project->config, branch), declared,
                                   claimed->version };
    g_autoptr(MbEdition) due = mb_edition_choose(facts, &self->style, NULL);
    if (!due || !g_str_equal(due->tag, claimed->tag) ||
        (mb_version_is_whole(declared) && !g_str_equal(declared, claimed->version)) ||
        mb_oid_is_set(mb_release_find_tag(self->project->repo, claimed->tag)))
        landing_clear(landing);
    return true;
}

/* Walks back to the last release, and stores it and the newest release commit since. */
static bool walk(const MbPublishing *self, Landing *untagged, Landing *last, GError **error)
{
    MbRepo *repo = self->project->repo;
    if (read_tags(self, self->branch.tip, last))
        return true;
    const MbRange recent = { .tip = self->branch.tip, .first_parent = true, .limit = HISTORY_LIMIT };
    g_autoptr(GPtrArray) commits = mb_history_list(repo, recent, error);
    g_autoptr(GHashTable) reverted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(Landing) merged = { 0 };
    if (!commits || (self->project->forge && !find_merged_pull(self, &merged, error)))
        return false;
    for (guint i = 0; i < commits->len; i++) {
        const MbCommit *commit = commits->pdata[i];
        if (read_tags(self, commit->id, last))
            break;
        MbOid undone = mb_release_only_find_reverted(commit->message);
        g_hash_table_add(reverted, g_strdup(undone.hex));
        if (untagged->edition || g_hash_table_contains(reverted, commit->id.hex))
            continue;
        *untagged = (Landing){ read_landing(self, commit, &merged), commit->id };
        if (untagged->edition && !drop_unless_due(self, untagged, error))
            return false;
    }
    return true;
}

/* A run that goes on with a release must not make the next one out of commits that have come meanwhile. */
static bool is_unfinished(const MbPublishing *self, const Landing *last, bool *unfinished, GError **error)
{
    MbProject *project = self->project;
    g_autoptr(MbForgeRelease) release = NULL;
    if (project->forge && !mb_forge_find_release(project->forge, last->edition->tag, false, &release, error))
        return false;
    *unfinished = project->forge && (!release || release->is_draft);
    if (*unfinished || !mb_version_is_final(last->edition->version))
        return true;

    *unfinished = mb_oid_equal(last->commit, self->branch.tip);
    g_autofree char *why = NULL;
    g_autoptr(MbRoute) route = mb_publish_find_route(self, self->branch.name, &why);
    if (*unfinished || !route || route->hops->len == 0)
        return true;
    MbOid next;
    bool has_arrived = false;
    if (!mb_repo_branch_tip(project->repo, ((const MbHop *)route->hops->pdata[0])->target, &next, error) ||
        !mb_history_contains(project->repo, next, last->commit, &has_arrived, error))
        return false;
    *unfinished = !has_arrived;
    return true;
}

static bool take(MbPublishing *self, Landing *landing, MbOid *commit)
{
    adopt(self, g_steal_pointer(&landing->edition));
    *commit = landing->commit;
    return true;
}

static bool take_existing_tag(MbPublishing *self, MbOid tagged, GError **error)
{
    const char *tag = self->report->edition->tag;
    g_autoptr(MbEdition) recorded = read_tag(self, tag);
    if (!recorded && !mb_oid_equal(tagged, self->branch.tip))
        return mb_fail(error, MB_ERROR_CONFIG,
                       "tag '%s' is on %.12s, which is not the tip of '%s', and mergebot never moves a tag; name "
                       "another version",
                       tag, tagged.hex, self->branch.name);
    if (recorded)
        adopt(self, g_steal_pointer(&recorded));
    return true;
}

static bool find_step(MbPublishing *self, MbProgress *progress, MbOid *commit, GError **error)
{
    MbRepo *repo = self->project->repo;
    const char *wanted = self->options.version;
    g_auto(Landing) untagged = { 0 };
    g_auto(Landing) last = { 0 };
    if ((wanted && !choose(self, wanted, error)) || !walk(self, &untagged, &last, error))
        return false;
    *progress = MB_PROGRESS_COMMITTED;
    if (untagged.edition && (!wanted || g_str_equal(untagged.edition->tag, self->report->edition->tag)))
        return take(self, &untagged, commit);

    *progress = MB_PROGRESS_TAGGED;
    if (!wanted) {
        g_autoptr(MbEdition) proposed = mb_publish_read_head(self, self->head);
        bool is_proposed = proposed && !mb_oid_is_set(mb_release_find_tag(repo, proposed->tag));
        bool unfinished = false;
        if (last.edition && !is_proposed && !is_unfinished(self, &last, &unfinished, error))
            return false;
        if (unfinished && !mb_oid_equal(last.commit, self->branch.tip))
            mb_log(MB_LOG_INFO, "%s is finished first; to release the commits since at once, name their version.",
                   last.edition->tag);
        if (unfinished)
            return take(self, &last, commit);
        if (!choose(self, is_proposed ? proposed->version : NULL, error))
            return false;
    }
    *commit = mb_release_find_tag(repo, self->report->edition->tag);
    if (mb_oid_is_set(*commit))
        return take_existing_tag(self, *commit, error);
    *progress = MB_PROGRESS_NONE;
    *commit = self->branch.tip;
    return true;
}

bool mb_publish_find_progress(MbPublishing *self, MbProgress *progress, MbOid *commit, GError **error)
{
    MbForge *forge = self->project->forge;
    if (!find_step(self, progress, commit, error))
        return false;
    if (*progress != MB_PROGRESS_TAGGED || !forge)
        return true;
    const char *tag = self->report->edition->tag;
    g_autoptr(MbEdition) recorded = read_tag(self, tag);
    g_autoptr(MbForgeRelease) release = NULL;
    if (!recorded && !mb_forge_find_release(forge, tag, false, &release, error))
        return false;
    if (!recorded && (!release || release->is_draft))
        *progress = MB_PROGRESS_UNCHECKED;
    return true;
}
