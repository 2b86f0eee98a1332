/* The commands that start one of the bot's other jobs. */
#include "bot/jobs/gate/chores.h"

#include "bot/jobs/compat/block.h"
#include "bot/jobs/forward.h"
#include "bot/jobs/revert.h"
#include "bot/jobs/triage/retest.h"
#include "rules/text.h"

/* Takes over @results, which are NULL after a failure. A fault that may pass fails, so that the job is tried again. */
static bool report(GPtrArray *results, GString *reply, GError **error)
{
    g_autoptr(GPtrArray) owned = results;
    for (guint i = 0; owned && i < owned->len; i++) {
        const MbResult *result = owned->pdata[i];
        if (result->status == MB_STATUS_FAILED && result->fault == MB_ERROR_RATE_LIMIT)
            return mb_fail_rate_limit(error, result->retry_time, "%s", result->reason);
        if (result->status == MB_STATUS_FAILED && result->fault == MB_ERROR_NETWORK)
            return mb_fail(error, result->fault, "%s", result->reason);
        g_autofree char *target = mb_text_code(result->target);
        g_autofree char *reason = mb_text_prose(result->reason);
        g_string_append_printf(reply, "- %s: **%s**", target, mb_status_get_name(result->status));
        if (result->pull_number)
            g_string_append_printf(reply, " in #%" G_GINT64_FORMAT, result->pull_number);
        g_string_append_printf(reply, ", %s\n", reason);
    }
    if (owned && owned->len == 0)
        g_string_append(reply, "There is nothing to do.\n");
    return owned != NULL;
}

bool mb_chore_retest(MbProject *project, const MbPull *pull, GString *reply, GError **error)
{
    g_autofree char *words = NULL;
    if (!mb_retest(project, pull->head_commit, &words, error))
        return false;
    g_string_append_printf(reply, "%s\n", words);
    return true;
}

bool mb_chore_forward(MbProject *project, const MbPull *pull, GString *reply, GError **error)
{
    g_autoptr(MbRoute) route =
        mb_survey_route(project->repo, project->config, project->default_branch, pull->base, NULL, error);
    return route && report(mb_forward(project, route, (MbForwardOptions){ 0 }), reply, error);
}

/* Returns @text without the code span or the quotes around it. */
static char *unquote(const char *text)
{
    size_t length = strlen(text);
    bool is_quoted = length > 1 && strchr("`'\"", *text) && text[length - 1] == *text;
    return is_quoted ? g_strndup(text + 1, length - 2) : g_strdup(text);
}

bool mb_chore_block(MbProject *project, const MbPull *pull, const char *argument, GString *reply, GError **error)
{
    static MbPattern *cache;
    const MbPattern *syntax = mb_pattern_builtin(
        &cache, "(?<what>`[^`]+`|'[^']+'|\"[^\"]+\"|[^\\s`'\"]+)\\s+(?:--reason[ =]+)?(?<reason>[^\\s<>=!~].*)",
        MB_PATTERN_WHOLE);
    g_autoptr(MbMatch) match = mb_pattern_match(syntax, argument, NULL);
    if (!match)
        return mb_fail(error, MB_ERROR_CONFIG,
                       "give a requirement, in quotes if it has spaces, and then what its releases break");
    g_autofree char *what = mb_match_group(match, "what");
    g_autofree char *why = mb_match_group(match, "reason");
    g_autofree char *requirement = unquote(what);
    g_autofree char *reason = unquote(why);
    g_autoptr(MbPinRule) rule = mb_pin_rule_new(MB_PIN_BLOCK, requirement, error);
    return rule && mb_pin_rule_set(rule, "reason", reason, error) && mb_pin_rule_set(rule, "link", pull->url, error) &&
           report(mb_block(project, rule, (MbBlockOptions){ 0 }, error), reply, error);
}

bool mb_chore_revert(MbProject *project, const MbPull *pull, const char *argument, const char *asker, GString *reply,
                     GError **error)
{
    static MbPattern *cache;
    const MbPattern *scope = mb_pattern_builtin(
        &cache, "(?i)(?:^|\\s+)(?:--branch[ =]+(?<branch>\\S+)|\\(?(?:on )?this branch only\\b\\)?[:,.]?)",
        MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = mb_pattern_match(scope, argument, NULL);
    g_autofree char *named = match ? mb_match_group(match, "branch") : NULL;
    g_autofree char *branch = match ? unquote(named ? named : pull->base) : NULL;
    g_autofree char *reason = g_strstrip(mb_pattern_replace(scope, argument, ""));
    if (pull->state != MB_PULL_MERGED)
        return mb_fail(error, MB_ERROR_CONFIG, "the pull request has not been merged");
    if (!*reason)
        return mb_fail(error, MB_ERROR_CONFIG, "say why, on the same line");
    g_autofree char *change = g_strdup_printf("#%" G_GINT64_FORMAT, pull->number);
    const MbRevertOptions options = {
        .change = change, .reason = reason, .branch = branch, .asker = asker, .may_land = true
    };
    return report(mb_revert(project, options, error), reply, error);
}
