/* Lists a commit's check runs on GitHub, less those that a later run of their workflow has replaced. */
#include "bot/forge/github.h"
#include "bot/forge/runs.h"

#define RUN_PATH "/actions/runs/"

static bool collect(void *checks, const MbReply *page, GError **error)
{
    return json_array_extend(checks, json_object_get(page->json, "check_runs")) == 0 ||
           mb_reply_fail_nonsense(page, "a list of check runs", error);
}

/* Returns the id of the workflow run that @check is a job of, or 0. */
static int64_t run_of(const json_t *check)
{
    const char *url = mb_json_get_text(check, "html_url");
    const char *path = url ? g_strrstr(url, RUN_PATH) : NULL;
    return path ? g_ascii_strtoll(path + strlen(RUN_PATH), NULL, 10) : 0;
}

static MbCi outcome_of(const json_t *check)
{
    return mb_ci_weigh(MB_CI_NONE, mb_json_get_text(check, "conclusion"));
}

/* Whether @check has failed or was cancelled, and a job of its name has passed in a later run. */
static bool has_passed_since(const json_t *checks, const json_t *check)
{
    if (!run_of(check) || outcome_of(check) == MB_CI_GREEN || outcome_of(check) == MB_CI_NONE)
        return false;
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *other = json_array_get(checks, i);
        if (json_equal(json_object_get(other, "name"), json_object_get(check, "name")) &&
            run_of(other) > run_of(check) && outcome_of(other) == MB_CI_GREEN)
            return true;
    }
    return false;
}

static bool is_among(const GPtrArray *runs, int64_t id)
{
    for (guint i = 0; i < runs->len; i++)
        if (((const MbRun *)runs->pdata[i])->id == id)
            return true;
    return false;
}

/* A label or a new title starts a workflow again on the same commit, and `latest` means the latest of each run. The
 * name is not enough, since two workflows may share one. */
json_t *mb_github_list_check_runs(MbForge *forge, MbOid commit, GError **error)
{
    g_autofree char *path = g_strconcat("/commits/", commit.hex, "/check-runs?filter=latest&per_page=100", NULL);
    g_autoptr(json_t) checks = json_array();
    g_autoptr(MbReply) reply = mb_rest_read_pages(forge->rest, path, collect, checks, error);
    if (!mb_reply_check(reply, error))
        return NULL;
    g_autoptr(GPtrArray) current = NULL;
    for (size_t i = json_array_size(checks); i-- > 0;) {
        const json_t *check = json_array_get(checks, i);
        if (!has_passed_since(checks, check))
            continue;
        if (!current && !(current = mb_forge_list_runs(forge, commit, error)))
            return NULL;
        if (current->len > 0 && !is_among(current, run_of(check)))
            json_array_remove(checks, i);
    }
    return g_steal_pointer(&checks);
}
