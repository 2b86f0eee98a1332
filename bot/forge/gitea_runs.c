/* What is Gitea's own in its workflow runs. */
#include <string.h>

#include "bot/forge/gitea.h"

#define PULL_REF "@refs/pull/"

/* Its path is `FILE@REF`. */
static void complete_run(MbRun *run, const json_t *json)
{
    const char *path = mb_common_text(json, "path");
    const char *ref = g_strrstr(path, "@refs/");
    if (ref && g_str_has_prefix(ref, PULL_REF))
        run->pull = g_ascii_strtoll(ref + strlen(PULL_REF), NULL, 10);
    run->is_own = run->trigger == MB_TRIGGER_PUSH || run->trigger == MB_TRIGGER_SCHEDULE;
    run->workflow = g_strndup(path, ref ? (size_t)(ref - path) : strlen(path));
    run->name = g_strdup(run->workflow);
    run->created = mb_common_time(json, "started_at");
    run->updated = mb_common_time(json, "completed_at");
}

static json_t *list_jobs(MbForge *forge, const char *path, GError **error)
{
    return mb_gitea_list(forge->rest, path, "jobs", error);
}

const MbRunDialect mb_gitea_runs = { complete_run, list_jobs, "page=1&limit=50", .lists_for_owners_only = true,
                                     .counts_attempts_by_job = true };
