/* Gathers all that speaks against releasing a commit. */
#include <inttypes.h>

#include "bot/forge/issues.h"
#include "bot/git/history.h"
#include "bot/jobs/compat/pins.h"
#include "bot/jobs/release/publish/private.h"
#include "bot/sys/log.h"
#include "rules/text.h"

enum {
    COMMITS_COUNTED = 1000,
    TITLE_LIMIT = 80,
};

/* Takes over both texts. */
static void refuse(MbPublishing *self, const char *check, char *cause, char *remedy)
{
    MbRefusal *refusal = g_new(MbRefusal, 1);
    refusal->check = check;
    refusal->cause = cause;
    refusal->remedy = remedy;
    g_ptr_array_add(self->report->refusals, refusal);
}

static bool reaches(const MbRoute *route, const char *branch)
{
    for (guint i = 0; i < route->hops->len; i++)
        if (g_str_equal(((const MbHop *)route->hops->pdata[i])->target, branch))
            return true;
    return false;
}

static bool check_link(MbPublishing *self, const MbLink *link, MbOid commit, GError **error)
{
    const MbRange missing = { .tip = link->tip, .hidden = { commit }, .limit = COMMITS_COUNTED };
    g_autoptr(GPtrArray) commits = mb_history_list(self->project->repo, missing, error);
    if (!commits || commits->len == 0)
        return commits != NULL;
    g_autoptr(GError) doubt = NULL;
    g_autoptr(MbRoute) route = mb_route_through(self->chain, link->name, &doubt);
    if (route && !reaches(route, self->branch.name))
        return true;
    g_autofree char *word = mb_text_shell_word(link->name);
    refuse(self, "merged",
           g_strdup_printf("%s is not merged in: %u%s commit%s missing", link->name, commits->len,
                           commits->len == COMMITS_COUNTED ? " or more" : "", commits->len == 1 ? " is" : "s are"),
           doubt ? g_strdup(doubt->message) : g_strdup_printf("run `mergebot forward %s`", word));
    return true;
}

static bool check_merged(MbPublishing *self, MbOid commit, GError **error)
{
    if (self->chain->cherry_picks && !mb_chain_invites(self->chain, self->project->config))
        return true;
    for (int i = 0; i < mb_chain_find(self->chain, self->branch.name); i++) {
        const MbLink *link = self->chain->links->pdata[i];
        if (link->state == MB_STATE_OPEN && !check_link(self, link, commit, error))
            return false;
    }
    return true;
}

/* Returns ": " and the names of the checks that have @verdict, or an empty text. */
static char *name_checks(GHashTable *checks, MbCi verdict)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(checks), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        if ((MbCi)GPOINTER_TO_INT(g_hash_table_lookup(checks, name->data)) == verdict)
            g_string_append_printf(text, "%s%s", text->len > 0 ? ", " : ": ", (const char *)name->data);
    return g_string_free(text, false);
}

static bool check_ci(MbPublishing *self, MbOid id, GError **error)
{
    static const struct {
        const char *cause;
        const char *remedy;
    } verdicts[] = {
        [MB_CI_NONE] = { "no CI check has judged", "have CI run on that commit" },
        [MB_CI_PENDING] = { "CI has not finished on", "wait for it, or start the checks that were skipped there" },
        [MB_CI_RED] = { "CI is red on", "fix the failure, or run the check again" },
    };
    MbForge *forge = self->project->forge;
    g_autoptr(MbCommit) commit = mb_commit_read(self->project->repo, id, error);
    g_autoptr(GHashTable) checks = commit ? mb_forge_read_checks(forge, id, error) : NULL;
    g_autoptr(GHashTable) before = NULL;
    if (!checks || (commit->parent_count > 0 && !(before = mb_forge_read_checks(forge, commit->parents[0], error))))
        return false;
    MbCi verdict = mb_ci_sum(checks, before);
    if (verdict == MB_CI_GREEN)
        return true;
    g_autofree char *names = name_checks(checks, verdict);
    refuse(self, "ci", g_strdup_printf("%s %.12s%s", verdicts[verdict].cause, id.hex, names),
           g_strdup(verdicts[verdict].remedy));
    return true;
}

static bool check_blockers(MbPublishing *self, GError **error)
{
    const GPtrArray *labels = self->project->config->release.blocker_labels;
    if (labels->len == 0)
        return true;
    g_autoptr(GPtrArray) open = mb_forge_list_labelled(self->project->forge, labels, error);
    for (guint i = 0; open && i < open->len; i++) {
        const MbLabelled *item = open->pdata[i];
        g_autofree char *line = mb_text_line(item->title);
        g_autofree char *title = mb_text_shorten(line, TITLE_LIMIT);
        refuse(self, "blockers",
               g_strdup_printf("#%" PRId64 " (%s) is open and has the label %s", item->number, title, item->label),
               g_strdup("close it, or take the label off"));
    }
    return open != NULL;
}

static bool check_rule(MbPublishing *self, MbManifests *manifests, MbPinRule *rule, MbOid commit, GError **error)
{
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, rule);
    const MbPinRequest request = { .branch = { self->branch.name, commit }, .impose = only };
    g_autoptr(MbPins) pins = mb_pins_work_out(manifests, request, error);
    if (!pins || (!pins->has_changed && !pins->is_obstructed && pins->clashes->len == 0))
        return pins != NULL;
    const GPtrArray *notes = pins->clashes->len > 0 ? pins->clashes : pins->has_changed ? pins->edits : pins->obstacles;
    const MbPinNote *note = notes->len > 0 ? notes->pdata[0] : NULL;
    g_autofree char *word = mb_text_shell_word(self->branch.name);
    refuse(self, "pins",
           g_strdup_printf("the pin of the rule %s is missing%s%s", rule->value, note ? " in " : "",
                           note ? note->path : ""),
           note && notes != pins->edits
               ? g_strdup_printf("edit it by hand: %s", note->text)
               : g_strdup_printf("run `mergebot sweep --branch %s`, and merge what it proposes", word));
    return true;
}

static bool check_pins(MbPublishing *self, MbOid commit, GError **error)
{
    const MbConfig *config = self->project->config;
    g_autoptr(MbManifests) manifests = mb_manifests_new(self->project->repo, config);
    for (guint i = 0; i < config->compat.rules->len; i++)
        if (!check_rule(self, manifests, config->compat.rules->pdata[i], commit, error))
            return false;
    return true;
}

bool mb_publish_check(MbPublishing *self, MbOid commit, GError **error)
{
    bool has_forge = self->project->forge != NULL;
    g_ptr_array_set_size(self->report->refusals, 0);
    if (!has_forge)
        mb_log(MB_LOG_WARNING, "without a forge, it cannot be known whether CI is green on %.12s or a blocker is open",
               commit.hex);
    return check_merged(self, commit, error) &&
           (!has_forge || (check_ci(self, commit, error) && check_blockers(self, error))) &&
           check_pins(self, commit, error);
}
