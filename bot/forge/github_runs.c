/* What is GitHub's own in its workflow runs. */
#include "bot/forge/github.h"

static void complete_run(MbRun *run, const json_t *json)
{
    int64_t head = mb_common_number(json_object_get(json, "head_repository"), "id");
    run->is_own = head != 0 && head == mb_common_number(json_object_get(json, "repository"), "id");
    run->workflow = g_strdup_printf("%" PRId64, mb_common_number(json, "workflow_id"));
    run->name = g_strdup(mb_common_text(json, "name"));
    run->created = mb_common_time(json, "created_at");
    run->updated = mb_common_time(json, "updated_at");
}

static bool gather_jobs(void *items, const MbReply *page, GError **error)
{
    return json_array_extend(items, json_object_get(page->json, "jobs")) == 0 ||
           mb_reply_fail_nonsense(page, "a list of jobs", error);
}

static json_t *list_jobs(MbForge *forge, const char *path, GError **error)
{
    g_autofree char *query = g_strconcat(path, "?filter=latest&per_page=100", NULL);
    g_autoptr(json_t) items = json_array();
    g_autoptr(MbReply) reply = mb_rest_read_pages(forge->rest, query, gather_jobs, items, error);
    return mb_reply_check(reply, error) ? g_steal_pointer(&items) : NULL;
}

const MbRunDialect mb_github_runs = { complete_run, list_jobs, "exclude_pull_requests=true&per_page=50",
                                      .lists_by_workflow = true, .can_rerun = true };
