/* Observes git and the forge for rules/release/notes.h. */
#include "bot/jobs/release/notes.h"

#include "bot/forge/merged.h"
#include "bot/jobs/plan/release_only.h"
#include "bot/jobs/release/notes_history.h"
#include "rules/chain/chain.h"
#include "rules/compat/rule.h"
#include "rules/revert/message.h"

struct MbNotesSources {
    MbNotesHistory history;
    GHashTable *commits;  /* ids in hex to the MbCommits that may be news */
    GPtrArray *merged;    /* MbPulls; NULL without a forge */
    MbNotesPull *views;   /* one for each of those */
    GHashTable *pulls;    /* as in MbNotesFacts */
    GHashTable *left_out; /* likewise */
    GPtrArray *entries;
};

void mb_notes_free(MbNotes *notes)
{
    if (!notes)
        return;
    MbNotesSources *sources = notes->sources;
    g_clear_pointer(&notes->groups, g_ptr_array_unref);
    g_clear_pointer(&sources->entries, g_ptr_array_unref);
    g_clear_pointer(&sources->merged, g_ptr_array_unref);
    g_hash_table_unref(sources->commits);
    g_hash_table_unref(sources->pulls);
    g_hash_table_unref(sources->left_out);
    mb_notes_history_clear(&sources->history);
    g_free(sources->views);
    g_free(sources);
    g_ptr_array_unref(notes->blocks);
    g_free(notes->since);
    g_free(notes->links.pulls);
    g_free(notes->links.commits);
    g_free(notes);
}

static MbNotes *notes_new(void)
{
    MbNotes *notes = g_new(MbNotes, 1);
    *notes = (MbNotes){ .blocks = g_ptr_array_new(), .sources = g_new(MbNotesSources, 1) };
    *notes->sources = (MbNotesSources){ .commits = g_hash_table_new(g_str_hash, g_str_equal),
                                        .pulls = g_hash_table_new(g_str_hash, g_str_equal),
                                        .left_out = g_hash_table_new(g_str_hash, g_str_equal) };
    return notes;
}

static void index_commits(MbNotesSources *sources)
{
    const GPtrArray *commits = sources->history.commits;
    g_autoptr(GPtrArray) records = g_ptr_array_new(); /* few merges have one, and each commit is sought in all */
    for (guint i = 0; i < commits->len; i++)
        if (strstr(((const MbCommit *)commits->pdata[i])->message, "Left out "))
            g_ptr_array_add(records, commits->pdata[i]);
    for (guint i = 0; i < commits->len; i++) {
        MbCommit *commit = commits->pdata[i];
        g_hash_table_insert(sources->commits, commit->id.hex, commit);
        if (mb_release_only_is_left_out(records, commit->id))
            g_hash_table_add(sources->left_out, commit->id.hex);
    }
}

/* Lends the parent of a plain @commit, if that is plain too and belongs to no pull request so far. */
static MbCommit *find_loose_parent(const MbNotesSources *sources, const MbCommit *commit)
{
    MbCommit *parent = commit->parent_count == 1 ? g_hash_table_lookup(sources->commits, commit->parents[0].hex) : NULL;
    return parent && parent->parent_count == 1 && !g_hash_table_contains(sources->pulls, parent->id.hex) ? parent
                                                                                                         : NULL;
}

/* The forge names only the last commit of a rebased pull request. Where commits without one come before that, it takes
 * a call to tell whether they belong to it. */
static bool claim_rebased(MbForge *forge, MbNotesSources *sources, guint index, GError **error)
{
    const MbPull *pull = sources->merged->pdata[index];
    const MbCommit *last = g_hash_table_lookup(sources->commits, pull->merge_commit.hex);
    if (!last || g_hash_table_lookup(sources->pulls, last->id.hex) != &sources->views[index] ||
        mb_subject_read_number(last->subject) == pull->number || !find_loose_parent(sources, last))
        return true;
    g_autoptr(GPtrArray) messages = mb_forge_list_pull_messages(forge, pull, error);
    if (!messages || !mb_messages_take_subject(messages, last))
        return messages != NULL;
    for (MbCommit *commit = find_loose_parent(sources, last); commit && mb_messages_take_subject(messages, commit);
         commit = find_loose_parent(sources, commit))
        g_hash_table_insert(sources->pulls, commit->id.hex, &sources->views[index]);
    return true;
}

/* A forge also calls a pull request merged whose head came inside another, and then names that one's merge. */
static void claim_merge_commit(MbNotesSources *sources, guint index)
{
    const MbPull *pull = sources->merged->pdata[index];
    MbCommit *commit = g_hash_table_lookup(sources->commits, pull->merge_commit.hex);
    if (!commit)
        return;
    int64_t named = mb_subject_read_number(commit->subject);
    bool is_own = commit->parent_count < 2 ? !g_hash_table_contains(sources->pulls, commit->id.hex)
                                           : !named && mb_oid_equal(commit->parents[1], pull->head_commit);
    if (is_own || named == pull->number)
        g_hash_table_insert(sources->pulls, commit->id.hex, &sources->views[index]);
}

/* A cherry-pick of a squashed pull request still has its number and title. */
static void claim_copies(MbNotesSources *sources)
{
    g_autoptr(GHashTable) by_number = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < sources->merged->len; i++)
        g_hash_table_insert(by_number, &sources->views[i].number, &sources->views[i]);
    for (guint i = 0; i < sources->history.commits->len; i++) {
        MbCommit *commit = sources->history.commits->pdata[i];
        int64_t number = mb_subject_read_number(commit->subject);
        MbNotesPull *view = g_hash_table_lookup(by_number, &number);
        if (view && !g_hash_table_contains(sources->pulls, commit->id.hex) && strstr(commit->message, view->title))
            g_hash_table_insert(sources->pulls, commit->id.hex, view);
    }
}

static bool read_pulls(MbForge *forge, MbNotesSources *sources, GError **error)
{
    const GPtrArray *commits = sources->history.commits;
    int64_t since = INT64_MAX;
    for (guint i = 0; i < commits->len; i++)
        since = MIN(since, ((const MbCommit *)commits->pdata[i])->committer.time - MB_DAY);
    if (!(sources->merged = mb_forge_list_merged_pulls(forge, since, error)))
        return false;
    sources->views = g_new(MbNotesPull, sources->merged->len);
    for (guint i = 0; i < sources->merged->len; i++) {
        const MbPull *pull = sources->merged->pdata[i];
        sources->views[i] = (MbNotesPull){ pull->number, pull->title,        pull->body,  pull->author,
                                           pull->head,   pull->is_from_fork, pull->labels };
        claim_merge_commit(sources, i);
    }
    claim_copies(sources);
    for (guint i = 0; i < sources->merged->len; i++)
        if (!claim_rebased(forge, sources, i, error))
            return false;
    return true;
}

static MbNotesLinks describe_links(const MbForge *forge)
{
    g_autofree char *home = mb_forge_describe_home(forge);
    return (MbNotesLinks){ g_strconcat(home, mb_forge_get_kind(forge)->pull_path, NULL),
                           g_strconcat(home, "/commit/", NULL) };
}

MbNotes *mb_release_notes_read(MbProject *project, MbNotesQuery query, GError **error)
{
    g_autoptr(MbNotes) notes = notes_new();
    MbNotesSources *sources = notes->sources;
    if (!mb_notes_history_read(project, query, &sources->history, error))
        return NULL;
    index_commits(sources);
    if (project->forge && sources->history.commits->len > 0 && !read_pulls(project->forge, sources, error)) {
        g_prefix_error(error, "cannot read the pull requests for the notes: ");
        return NULL;
    }

    const MbConfig *config = project->config;
    const MbNotesFacts facts = { .config = config,
                                 .tip = query.commit,
                                 .commits = sources->history.commits,
                                 .released = sources->history.released,
                                 .left_out = sources->left_out,
                                 .pulls = sources->pulls };
    sources->entries = mb_notes_gather(&facts);
    mb_notes_sift(sources->entries, &facts);
    notes->groups = mb_notes_group(sources->entries, config->release.sections);
    notes->since = g_steal_pointer(&sources->history.since);
    notes->links = project->forge ? describe_links(project->forge) : (MbNotesLinks){ 0 };
    for (guint i = 0; i < config->compat.rules->len; i++) {
        MbPinRule *rule = config->compat.rules->pdata[i];
        if (rule->kind == MB_PIN_BLOCK && mb_pin_rule_covers_branch(rule, query.branch))
            g_ptr_array_add(notes->blocks, rule);
    }
    return g_steal_pointer(&notes);
}

char *mb_release_notes(MbProject *project, MbNotesQuery query, GError **error)
{
    g_autoptr(MbNotes) notes = mb_release_notes_read(project, query, error);
    return notes ? mb_notes_write(notes->groups, notes->blocks, notes->links) : NULL;
}
