/* Keeps the one issue that shows a repository's rules on releases, and what waits for people. */
#include "bot/jobs/compat/sweeping.h"
#include "rules/chain/chain.h"
#include "rules/text.h"

#define MARKER "<!-- mergebot:dashboard -->"

enum {
    BODY_LIMIT = 64000 /* GitHub takes 65,536 characters */
};

/* A code span keeps users' words inert. In a table, a bar would end the cell even there. */
static void add_cell(GString *body, const char *text)
{
    g_autofree char *code = text && *text ? mb_text_code(text) : g_strdup("");
    g_autoptr(GString) cell = g_string_new(code);
    g_string_replace(cell, "|", "\\|", 0);
    g_string_append_printf(body, " %s |", cell->str);
}

static char *format_day(int64_t time)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(time);
    return date ? g_date_time_format(date, "%F") : g_strdup("");
}

static void add_branches(GString *body, const MbSweep *sweep, const MbPinRule *rule)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < sweep->branches->len; i++) {
        const char *name = ((const MbRef *)sweep->branches->pdata[i])->name;
        if (mb_pin_rule_covers_branch(rule, name))
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", name);
    }
    add_cell(body, names->str);
}

static void add_newest(GString *body, MbSweep *sweep, const GPtrArray *files, const MbPinRule *rule)
{
    const char *text = g_hash_table_lookup(sweep->probes, rule->value);
    if (!text && rule->ban) {
        MbPackage package = mb_sweep_locate(sweep, files, rule->ban);
        const GPtrArray *releases = mb_sweep_get_releases(sweep, package);
        const char *newest = releases ? mb_releases_get_newest(package.scheme, releases) : NULL;
        text = newest ? newest : "unknown";
    }
    add_cell(body, text);
}

static bool add_rule(GString *body, MbSweep *sweep, MbTip home, const MbPinRule *rule, GError **error)
{
    static const char *const kinds[] = {
        [MB_PIN_BLOCK] = "block",
        [MB_PIN_CUDA_DRIVER] = "cuda-driver",
        [MB_PIN_TESTED] = "tested",
        [MB_PIN_COOLDOWN] = "cooldown",
    };
    g_autoptr(GError) fault = NULL;
    g_autoptr(MbCommit) recording = mb_pins_find_recording(sweep->project->repo, home.tip, rule, &fault);
    if (fault) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    g_autoptr(GPtrArray) files = mb_manifests_list(sweep->manifests, home.tip, error);
    if (!files)
        return false;

    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "%s: %s", kinds[rule->kind], rule->value);
    for (guint i = 0; i < rule->packages->len; i++)
        g_string_append_printf(name, "%s%s", i > 0 ? ", " : " days for ", (const char *)rule->packages->pdata[i]);
    g_string_append_c(body, '|');
    add_cell(body, name->str);
    add_cell(body, rule->reason);
    if (recording) {
        int64_t days = MAX(sweep->now - recording->committer.time, 0) / MB_DAY;
        g_string_append_printf(body, " %" G_GINT64_FORMAT " %s", days, days == 1 ? "day" : "days");
    }
    g_string_append(body, " |");
    add_branches(body, sweep, rule);
    add_newest(body, sweep, files, rule);
    g_autofree char *today = format_day(sweep->now);
    bool is_due = rule->review && strcmp(rule->review, today) <= 0;
    g_string_append_printf(body, " %s%s |\n", rule->review ? rule->review : "", is_due ? " **due**" : "");
    return true;
}

static void add_work(GString *body, const MbSweepReport *report)
{
    const char *heading = "\n### Open\n\n";
    for (guint i = 0; i < report->results->len; i++) {
        const MbResult *result = report->results->pdata[i];
        if (result->status == MB_STATUS_UP_TO_DATE || mb_status_has_landed(result->status))
            continue;
        g_autofree char *branch = mb_text_code(result->target);
        g_autofree char *reason = mb_text_code(result->status == MB_STATUS_FAILED ? "see the log" : result->reason);
        g_string_append_printf(body, "%s- %s, %s: %s", heading, branch, mb_status_get_name(result->status), reason);
        if (result->pull_number)
            g_string_append_printf(body, " #%" G_GINT64_FORMAT, result->pull_number);
        g_string_append_c(body, '\n');
        heading = "";
    }
    /* The faults themselves stay in the log: they name the operator's hosts. */
    if (report->registry_failed)
        g_string_append(body, "\nA registry could not be read, so the last sweep skipped what depends on it.\n");
}

bool mb_sweep_keep_dashboard(MbSweep *sweep, MbTip home, GError **error)
{
    const MbConfig *config = sweep->project->config;
    const GPtrArray *rules = config->compat.rules;
    g_autoptr(GString) body = g_string_new("mergebot rewrites this issue at each sweep. To change a rule, use "
                                           "`mergebot block` or `mergebot unblock`, or edit the configuration.\n\n");
    g_string_append(body, rules->len == 0 ? "No release is blocked.\n"
                                          : "| Rule | Reason | Age | Branches | Newest release | Review |\n"
                                            "|---|---|---|---|---|---|\n");
    for (guint i = 0; i < rules->len; i++)
        if (!add_rule(body, sweep, home, rules->pdata[i], error))
            return false;
    add_work(body, sweep->report);

    /* A cut within a line could open up a code span. */
    if (body->len > BODY_LIMIT) {
        g_string_truncate(body, (gsize)(g_strrstr_len(body->str, BODY_LIMIT, "\n") - body->str));
        g_string_append(body, "\n\nThe rest does not fit.");
    }
    const MbWords words = { config->compat.dashboard, body->str };
    return mb_forge_keep_issue(sweep->project->forge, MARKER, words, rules->len > 0, &sweep->report->dashboard, error);
}
