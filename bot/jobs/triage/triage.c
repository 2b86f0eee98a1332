/* Works out which branches and pull requests a round of triage concerns. */
#include <inttypes.h>

#include "bot/jobs/triage/private.h"
#include "rules/chain/chain.h"

/* Says that the repository has workflow runs. */
#define NOTE_IN_USE MB_TRIAGE_NOTES "in-use"

enum {
    RERUN_DAYS = 30 /* how long GitHub lets a run be repeated */
};

static void clear_triage(MbTriage *triage)
{
    mb_manifests_free(triage->manifests);
    g_clear_pointer(&triage->live, g_ptr_array_unref);
    g_hash_table_unref(triage->frozen);
    g_hash_table_unref(triage->histories);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbTriage, clear_triage)

typedef struct {
    MbTriage *triage;
    GHashTable *commits; /* the ids of those in question, to their MbRuns */
    GHashTable *bases;   /* the names of the branches that they were tested on */
    bool is_catching_up;
} Round;

static bool visit_commit(const Round *round, MbOid commit, GError **error)
{
    MbTriage *triage = round->triage;
    if (g_hash_table_contains(round->commits, commit.hex))
        return true;
    GPtrArray *runs = mb_forge_list_runs(triage->project->forge, commit, error);
    if (!runs)
        return false;
    g_hash_table_insert(round->commits, g_strdup(commit.hex), runs);
    for (guint i = 0; i < runs->len; i++) {
        const MbRun *run = runs->pdata[i];
        bool is_of_branch = false;
        if (!mb_triage_is_branch_run(triage, run, &is_of_branch, error))
            return false;
        if (is_of_branch)
            g_hash_table_add(round->bases, run->branch);
        if (is_of_branch && run->outcome == MB_CI_RED && mb_triage_is_live(triage, run->branch) &&
            !mb_triage_branch_run(triage, run, error))
            return false;
    }
    return true;
}

static bool visit_recent_failures(const Round *round, GError **error)
{
    g_autoptr(GPtrArray) runs = mb_forge_list_failed_runs(round->triage->project->forge, error);
    for (guint i = runs ? runs->len : 0; i-- > 0;) {
        const MbRun *run = runs->pdata[i];
        if (round->triage->now - run->updated < MB_DAY && run->trigger != MB_TRIGGER_OTHER &&
            mb_oid_is_set(run->commit) && !visit_commit(round, run->commit, error))
            return false;
    }
    return runs != NULL;
}

/* Takes the note of @pull out of @names, and returns whether it was there. */
static bool claim_note(GPtrArray *names, const char *prefix, const MbPull *pull)
{
    g_autofree char *name = g_strdup_printf("%s%" PRId64, prefix, pull->number);
    guint index = 0;
    bool is_there = g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index);
    if (is_there)
        g_ptr_array_remove_index(names, index);
    return is_there;
}

static bool drop_notes(const MbTriage *triage, const GPtrArray *names, GError **error)
{
    for (guint i = 0; i < names->len; i++)
        if (!mb_triage_write_note(triage, names->pdata[i], NULL, error))
            return false;
    return true;
}

static bool visit_pull(const Round *round, const MbPull *pull, GError **error)
{
    const GPtrArray *known = g_hash_table_lookup(round->commits, pull->head_commit.hex);
    g_autoptr(GPtrArray) runs =
        known ? NULL : mb_forge_list_runs(round->triage->project->forge, pull->head_commit, error);
    return (known || runs) && mb_triage_pull(round->triage, pull, known ? known : runs, error);
}

/* A run on a base concerns the pull requests that have failed on top of it. The notes of closed ones go. */
static bool visit_pulls(const Round *round, GError **error)
{
    const MbTriage *triage = round->triage;
    g_autoptr(GPtrArray) seen = mb_triage_list_notes(triage, MB_NOTE_PULL, error);
    g_autoptr(GPtrArray) told = seen ? mb_triage_list_notes(triage, MB_NOTE_TOLD, error) : NULL;
    if (told && told->len == 0 && g_hash_table_size(round->commits) == 0)
        return true;
    g_autoptr(GPtrArray) pulls = told ? mb_forge_list_open_pulls(triage->project->forge, error) : NULL;
    for (guint i = 0; pulls && i < pulls->len; i++) {
        const MbPull *pull = pulls->pdata[i];
        bool has_failed = claim_note(seen, MB_NOTE_PULL, pull);
        bool was_told = claim_note(told, MB_NOTE_TOLD, pull);
        bool is_concerned = g_hash_table_contains(round->commits, pull->head_commit.hex) ||
                            (was_told && round->is_catching_up) ||
                            ((has_failed || was_told) && g_hash_table_contains(round->bases, pull->base));
        if (is_concerned && !visit_pull(round, pull, error))
            return false;
    }
    return pulls && drop_notes(triage, seen, error) && drop_notes(triage, told, error);
}

static bool drop_old_notes(const MbTriage *triage, const char *prefix, int days, GError **error)
{
    g_autoptr(GPtrArray) names = mb_triage_list_notes(triage, prefix, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autoptr(json_t) note = mb_triage_read_note(triage, names->pdata[i], error);
        bool is_old = triage->now - json_integer_value(json_object_get(note, "time")) > days * MB_DAY;
        if (!note || (is_old && !mb_triage_write_note(triage, names->pdata[i], NULL, error)))
            return false;
    }
    return names != NULL;
}

static bool catch_up(const Round *round, GError **error)
{
    return visit_recent_failures(round, error) && drop_old_notes(round->triage, MB_NOTE_RUN, 2, error) &&
           drop_old_notes(round->triage, MB_NOTE_REVERT, 2, error) &&
           drop_old_notes(round->triage, MB_NOTE_SUSPECT, RERUN_DAYS, error);
}

static bool visit_named(const Round *round, MbOid commit, GError **error)
{
    if (!visit_commit(round, commit, error))
        return false;
    if (((const GPtrArray *)g_hash_table_lookup(round->commits, commit.hex))->len == 0) {
        g_hash_table_remove_all(round->commits); /* the check was no workflow's */
        return true;
    }
    g_autoptr(json_t) note = json_object();
    return mb_triage_write_note(round->triage, NOTE_IN_USE, note, error);
}

bool mb_triage(const MbTriageSetting *setting, MbOid commit, GError **error)
{
    MbProject *project = setting->project;
    g_auto(MbTriage) triage = {
        .setting = setting,
        .project = project,
        .now = g_get_real_time() / G_USEC_PER_SEC,
        .manifests = mb_manifests_new(project->repo, project->config),
        .frozen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .histories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
    };
    g_autoptr(GHashTable) commits = g_hash_table_new_similar(triage.histories);
    g_autoptr(GHashTable) bases = g_hash_table_new(g_str_hash, g_str_equal);
    const Round round = { &triage, commits, bases, !mb_oid_is_set(commit) };
    triage.live = mb_pins_list_branches(project, NULL, triage.frozen, error);
    return triage.live && mb_triage_resume_reverts(&triage, error) &&
           (round.is_catching_up ? catch_up(&round, error) : visit_named(&round, commit, error)) &&
           visit_pulls(&round, error);
}
