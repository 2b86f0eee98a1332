/* Reminds people of a forward that has needed them for too long. */
#include "bot/jobs/forward/remind.h"

#include "bot/jobs/comment.h"
#include "bot/jobs/conflict_report.h"
#include "rules/text.h"

enum {
    MOST_COMMITS = 5,
    HOUR = 60 * 60,
};

static bool add_mentions(MbProject *project, const MbResult *result, GString *text, GError **error)
{
    static MbPattern *person;
    mb_pattern_builtin(&person, "[A-Za-z0-9][\\w.-]*", MB_PATTERN_WHOLE); /* not an App's name[bot] */
    MbOid source;
    MbOid target;
    if (!mb_repo_branch_tip(project->repo, result->source, &source, error) ||
        !mb_repo_branch_tip(project->repo, result->target, &target, error))
        return false;
    g_autoptr(GPtrArray) commits =
        mb_conflict_find_commits(project->repo, result->conflicts, source, target, MOST_COMMITS, error);
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; commits && i < commits->len; i++) {
        g_autofree char *login = NULL;
        if (!mb_forge_find_author(project->forge, ((const MbCommit *)commits->pdata[i])->id, &login, error))
            return false;
        if (login && mb_pattern_test(person, login) && g_hash_table_add(named, g_strdup(login)))
            g_string_append_printf(text, "@%s ", login);
    }
    return commits != NULL;
}

bool mb_remind(MbProject *project, const MbResult *result, int64_t seconds, GError **error)
{
    g_autoptr(MbPull) pull = mb_forge_get_pull(project->forge, result->pull_number, false, error);
    if (!pull || pull->state != MB_PULL_OPEN)
        return pull != NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!add_mentions(project, result, text, error))
        return false;

    g_autofree char *source = mb_text_code(result->source);
    g_autofree char *target = mb_text_code(result->target);
    g_autofree char *span =
        seconds >= 2 * HOUR ? g_strdup_printf("%d hours", (int)(seconds / HOUR)) : g_strdup("a while");
    g_string_append_printf(text, "This has waited for %s. Until it is %s, nothing from %s reaches %s.", span,
                           result->status == MB_STATUS_CONFLICT ? "repaired" : "reviewed and merged", source, target);
    return mb_comment_once(project->forge, pull, text->str, MB_REMINDER_MARKER, false, error);
}
