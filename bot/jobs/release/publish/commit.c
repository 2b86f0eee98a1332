/* The release commit: the final version and the changelog's new section. */
#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/jobs/deliver.h"
#include "bot/jobs/release/bump.h"
#include "bot/jobs/release/notes.h"
#include "bot/jobs/release/publish/private.h"
#include "bot/jobs/survey/tree_version.h"
#include "bot/sys/log.h"
#include "rules/release/changelog.h"
#include "rules/resolve/changelog.h"
#include "rules/text.h"

enum {
    CHANGELOG_LIMIT = 8 * 1024 * 1024
};

/* Stores the changelog among the files of @directory, which is "" or ends in a slash. CHANGELOG goes first. */
static bool find_changelog_in(MbRepo *repo, MbOid tree, const char *directory, char **path, GError **error)
{
    g_autoptr(GPtrArray) files = mb_tree_list(repo, tree, error);
    const char *best = NULL;
    for (guint i = 0; files && i < files->len; i++) {
        const MbFile *file = files->pdata[i];
        if (!mb_entry_is_file(file->entry) || !mb_changelog_has_name(file->path) || strpbrk(file->path, "0123456789"))
            continue;
        bool is_plain = g_ascii_strncasecmp(file->path, "changelog.", strlen("changelog.")) == 0;
        if (!best || is_plain)
            best = file->path;
        if (is_plain)
            break;
    }
    *path = best ? g_strconcat(directory, best, NULL) : NULL;
    return files != NULL;
}

/* Stores NULL where there is none to write. */
static bool find_changelog(const MbPublishing *self, MbOid commit, char **path, GError **error)
{
    static const char *const directories[] = { "docs", "doc", "docs/source" };
    MbRepo *repo = self->project->repo;
    const char *configured = self->project->config->release.changelog;
    *path = configured && *configured ? g_strdup(configured) : NULL;
    if (configured)
        return true;
    if (!find_changelog_in(repo, commit, "", path, error))
        return false;
    for (size_t i = 0; !*path && i < G_N_ELEMENTS(directories); i++) {
        g_autofree char *prefix = g_strconcat(directories[i], "/", NULL);
        MbEntry entry;
        if (!mb_tree_find(repo, commit, directories[i], &entry, error) ||
            (entry.mode == MB_MODE_TREE && !find_changelog_in(repo, entry.id, prefix, path, error)))
            return false;
    }
    return true;
}

static bool add_section(const MbPublishing *self, MbChangelogRelease release, MbOid *tree, GError **error)
{
    MbRepo *repo = self->project->repo;
    g_autofree char *path = NULL;
    g_autofree char *before = NULL;
    MbEntry entry = { 0 };
    if (!find_changelog(self, *tree, &path, error) || (path && !mb_tree_find(repo, *tree, path, &entry, error)))
        return false;
    if (!path)
        return true;
    if (entry.mode != MB_MODE_ABSENT && !(before = mb_text_file_read(repo, entry, CHANGELOG_LIMIT, error))) {
        g_prefix_error(error, "cannot add to %s, so name another file or `none` in release.changelog: ", path);
        return false;
    }
    g_autofree char *after = mb_changelog_add_release(path, before, release);
    g_autoptr(GPtrArray) edits = mb_files_new();
    entry.mode = before ? entry.mode : MB_MODE_FILE;
    if (!mb_text_file_write(repo, after, &entry.id, error))
        return false;
    mb_files_add(edits, path, entry);
    return mb_tree_edit(repo, *tree, edits, tree, error);
}

/* Stores the tree of @base with the release's version in it. */
static bool set_version(const MbPublishing *self, MbOid base, MbOid *tree, GError **error)
{
    MbRepo *repo = self->project->repo;
    const char *version = self->report->edition->version;
    g_autofree char *declared = NULL;
    g_autoptr(MbCommit) commit = mb_commit_read(repo, base, error);
    if (!commit || !mb_tree_version(repo, base, &declared, error))
        return false;
    *tree = commit->tree;
    if (!mb_version_is_whole(declared) || g_str_equal(declared, version))
        return true;
    const MbBumpQuery query = { .commit = base, .from = declared, .to = version };
    g_autoptr(MbBump) bump = mb_bump(repo, self->project->config, query, error);
    g_autofree char *written = NULL;
    if (!bump || !mb_tree_version(repo, bump->tree, &written, error))
        return false;
    *tree = bump->tree;
    return g_strcmp0(written, version) == 0 ||
           mb_fail(error, MB_ERROR_CONFIG,
                   "the files would declare %s and not %s; check release.rewrite and release.ignore, or commit the "
                   "version yourself",
                   written ? written : "no version", version);
}

bool mb_publish_is_bare(MbPublishing *self, const MbCommit *commit, bool *is_bare, GError **error)
{
    g_autofree char *changelog = NULL;
    MbOid tree;
    *is_bare = false;
    if (commit->parent_count == 0)
        return true;
    if (!set_version(self, commit->parents[0], &tree, error) || !find_changelog(self, tree, &changelog, error))
        return false;
    g_autoptr(GPtrArray) others = mb_tree_diff(self->project->repo, tree, commit->tree, error);
    *is_bare = others && others->len <= 1 &&
               (others->len == 0 || g_strcmp0(((const MbFile *)others->pdata[0])->path, changelog) == 0);
    return others != NULL;
}

static MbProposal *observe(const MbPublishing *self, GError **error)
{
    const MbProposalQuery query = { self->head, self->branch.name, self->branch.tip, self->branch.tip, "", true };
    return mb_proposal_observe(self->project, query, error);
}

bool mb_publish_tidy(MbPublishing *self, GError **error)
{
    g_autoptr(MbProposal) proposal = observe(self, error);
    g_autoptr(MbEdition) proposed = proposal ? mb_publish_read_head(self, proposal->head) : NULL;
    if (!proposed || proposal->has_people || !g_str_equal(proposed->tag, self->report->edition->tag))
        return proposal != NULL;
    return mb_proposal_withdraw(proposal, "Closed: the release commit has landed by another route.", error);
}

/* A head that waits keeps its date, or each new day would start its checks and reviews over. */
static int64_t choose_time(const MbPublishing *self, const MbProposal *proposal)
{
    g_autoptr(MbCommit) head =
        mb_oid_is_set(proposal->head_tip) ? mb_commit_read(self->project->repo, proposal->head_tip, NULL) : NULL;
    bool waits = head && head->parent_count == 1 && mb_oid_equal(head->parents[0], self->branch.tip);
    return waits ? head->committer.time : g_get_real_time() / G_USEC_PER_SEC;
}

static bool offer(MbPublishing *self, MbProposal *proposal, MbOid tree, const char *notes, GError **error)
{
    const MbEdition *edition = self->report->edition;
    g_autofree char *title = g_strconcat("Release ", edition->version, NULL);
    g_autofree char *message = mb_edition_write(edition);
    g_autofree char *tag = mb_text_code(edition->tag);
    g_autofree char *details = mb_edition_describe(edition, notes);
    g_autofree char *quoted = mb_text_block("text", details); /* or each author would be notified */
    g_autofree char *body = g_strdup_printf("Sets the version and the changelog of %s. Once this is merged, by any "
                                            "method, run `mergebot release publish` again to tag and publish it.\n\n%s",
                                            tag, *details ? quoted : "");
    const MbChange change = { .certainty = proposal->has_people ? MB_LIKELY : MB_CERTAIN,
                              .source = proposal->target,
                              .source_tip = self->branch.tip,
                              .tree = tree,
                              .title = title,
                              .body = body,
                              .message = message,
                              .reason = proposal->has_people ? "people have added to the release commit" : title };
    return mb_deliver(proposal, &change, self->report->result, error);
}

bool mb_publish_deliver(MbPublishing *self, GError **error)
{
    MbProject *project = self->project;
    const char *version = self->report->edition->version;
    const MbNotesQuery query = { .branch = self->branch.name, .commit = self->branch.tip, .version = version };
    g_autofree char *notes = mb_release_notes(project, query, error);
    g_autoptr(MbProposal) proposal = notes ? observe(self, error) : NULL;
    MbOid tree;
    if (!proposal || !set_version(self, self->branch.tip, &tree, error))
        return false;
    /* A pre-release gets no section: the final one's covers it. */
    const MbChangelogRelease release = { version, choose_time(self, proposal), notes };
    if (mb_version_is_final(version) && !add_section(self, release, &tree, error))
        return false;

    g_autoptr(GPtrArray) changed = mb_tree_diff(project->repo, self->branch.tip, tree, error);
    if (!changed)
        return false;
    if (changed->len == 0)
        return mb_result_set(self->report->result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "no file has to change");
    for (guint i = 0; i < changed->len; i++)
        mb_log(project->dry_run ? MB_LOG_INFO : MB_LOG_DEBUG, "The release commit changes %s.",
               ((const MbFile *)changed->pdata[i])->path);
    return offer(self, proposal, tree, notes, error);
}
