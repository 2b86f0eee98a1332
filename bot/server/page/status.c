/* Puts the status page together: what the query selects, in the order in which it needs a person. */
#include <string.h>

#include "bot/server/page/parts.h"

enum {
    REPOS_A_PAGE = 20,
    OVERVIEW_ROWS = 8, /* of a chain */
    OVERVIEW_ENTRIES = 15,
    DETAIL_ROWS = 200,
    DETAIL_ENTRIES = 100,
    JOBS_SEARCHED = 2000, /* for those of one repository */
};

typedef struct {
    MbHtml *html;
    MbStore *store;
    const char *site;
    const char *text;  /* that a name has to hold; may be "" */
    const char *state; /* that a repository has to be in; may be "" */
    int page;          /* from 1 */
} View;

static const char *parameter(GHashTable *query, const char *key)
{
    const char *value = query ? g_hash_table_lookup(query, key) : NULL;
    return value ? value : "";
}

static char *address_of(const char *text, const char *state, int page)
{
    g_autofree char *escaped_text = g_uri_escape_string(text, "/", false);
    g_autofree char *escaped_state = g_uri_escape_string(state, NULL, false);
    return g_strdup_printf("?q=%s&state=%s&page=%d", escaped_text, escaped_state, page);
}

static void add_state_link(const View *view, const char *state, int64_t count)
{
    g_autofree char *address = address_of("", state, 1);
    mb_html_add(view->html, "<a href='%s'", address);
    if (g_str_equal(state, view->state))
        mb_html_add(view->html, " aria-current='true'");
    mb_html_add(view->html, "><b>%lld</b> ", (long long)count);
    if (*state)
        mb_html_add_badge(view->html, state);
    mb_html_add(view->html, "%s</a>", *state ? "" : "in all");
}

static void add_filters(const View *view, const MbCensus *census)
{
    mb_html_add(view->html, "<nav class='row states' aria-label='Repositories by state'>");
    add_state_link(view, "", census->repos->len);
    for (MbRepoState state = 0; state <= MB_REPO_NEW; state++)
        if (census->repos_in[state])
            add_state_link(view, mb_repo_state_words[state], census->repos_in[state]);
    mb_html_add(view->html, "</nav>");
}

static void add_page_link(const View *view, int page, const char *relation, const char *label)
{
    g_autofree char *address = address_of(view->text, view->state, page);
    mb_html_add(view->html, "<a href='%s' rel='%s'>%s</a>", address, relation, label);
}

static bool add_repos(const View *view, const MbCensus *census, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < census->repos->len; i++) {
        const MbCensusRepo *repo = &g_array_index(census->repos, MbCensusRepo, i);
        if (strcasestr(repo->name, view->text) &&
            (!*view->state || g_str_equal(view->state, mb_repo_state_words[repo->state])))
            g_ptr_array_add(names, repo->name);
    }
    mb_html_add(view->html,
                "<h2>Repositories</h2><form class='row' role='search'><input type='hidden' name='state' value='%s'>"
                "<input type='search' name='q' value='%s' placeholder='Part of a name' aria-label='Part of a name'>"
                "<button>Filter</button></form>",
                view->state, view->text);
    int count = (int)names->len;
    if (!count) {
        mb_html_add(view->html, "<p class='card'>No repository matches. <a href='?'>Show all</a></p>");
        return true;
    }

    int pages = (count + REPOS_A_PAGE - 1) / REPOS_A_PAGE;
    int page = MIN(view->page, pages);
    int first = (page - 1) * REPOS_A_PAGE;
    int end = MIN(first + REPOS_A_PAGE, count);
    for (int i = first; i < end; i++) {
        g_autoptr(MbStoredRepo) repo = NULL;
        if (!mb_store_find_repo(view->store, names->pdata[i], &repo, error))
            return false;
        if (repo)
            mb_page_add_repo(view->html, view->site, repo, OVERVIEW_ROWS);
    }
    if (pages > 1) {
        mb_html_add(view->html, "<nav class='row' aria-label='Pages'><span>%d to %d of %d</span>", first + 1, end,
                    count);
        if (page > 1)
            add_page_link(view, page - 1, "prev", "Previous");
        if (page < pages)
            add_page_link(view, page + 1, "next", "Next");
        mb_html_add(view->html, "</nav>");
    }
    return true;
}

static void add_welcome(MbHtml *html)
{
    mb_html_add(html, "<h2>No repositories yet</h2><ul class='card'>"
                      "<li>Install the GitHub App on a repository, or point the repository's webhook at "
                      "<code>/webhook</code> on the server's public address.</li>"
                      "<li>Check that <code>MERGEBOT_OWNERS</code> names its owner.</li>"
                      "<li>Push to it. If it still does not show here, the forge's list of recent deliveries has the "
                      "server's answer.</li></ul>");
}

static void add_queue_counts(MbHtml *html, const MbQueueCounts *queue)
{
    long long total = queue->jobs[MB_JOB_RUNNING] + queue->jobs[MB_JOB_QUEUED] + queue->jobs[MB_JOB_PARKED];
    mb_html_add(html, "<p class='soft'>Jobs: %lld running, %lld queued, %lld parked.",
                (long long)queue->jobs[MB_JOB_RUNNING], (long long)queue->jobs[MB_JOB_QUEUED],
                (long long)queue->jobs[MB_JOB_PARKED]);
    if (total > OVERVIEW_ENTRIES)
        mb_html_add(html, " This page shows %d; <code>mergebot jobs</code> lists more.", OVERVIEW_ENTRIES);
    mb_html_add(html, "</p>");
    if (queue->paused_installations)
        mb_html_add(html, "<p class='notice warn'>Installations paused until the forge's rate limit ends: %lld.</p>",
                    (long long)queue->paused_installations);
}

/* These two return the HTTP status, or 0 for an error. */
static unsigned add_overview(const View *view, GError **error)
{
    MbQueueCounts queue = { 0 };
    if (!mb_store_count_jobs(view->store, &queue, error))
        return 0;
    g_autoptr(MbCensus) census = mb_census_take(view->store, error);
    g_autoptr(GPtrArray) jobs = census ? mb_store_list_jobs(view->store, OVERVIEW_ENTRIES, error) : NULL;
    g_autoptr(GPtrArray) audit = jobs ? mb_store_list_audit(view->store, NULL, OVERVIEW_ENTRIES, error) : NULL;
    if (!audit)
        return 0;

    bool is_front_page = !*view->text && !*view->state && view->page == 1;
    add_queue_counts(view->html, &queue);
    if (census->repos->len)
        add_filters(view, census);
    if (is_front_page)
        mb_page_add_parked(view->html, jobs);
    if (!census->repos->len)
        add_welcome(view->html);
    else if (!add_repos(view, census, error))
        return 0;
    if (is_front_page) {
        mb_page_add_queue(view->html, jobs);
        mb_page_add_audit(view->html, view->site, audit);
    }
    return 200;
}

static unsigned add_detail(const View *view, const char *name, GError **error)
{
    g_autoptr(MbStoredRepo) repo = NULL;
    if (!mb_store_find_repo(view->store, name, &repo, error))
        return 0;
    mb_html_add(view->html, "<p><a href='?'>All repositories</a></p><h2>Repository</h2>");
    if (!repo) {
        mb_html_add(view->html, "<p class='card'>This server has had no job for <code>%s</code>.</p>", name);
        return 404;
    }
    g_autoptr(GPtrArray) jobs = mb_store_list_jobs(view->store, JOBS_SEARCHED, error);
    g_autoptr(GPtrArray) audit = jobs ? mb_store_list_audit(view->store, name, DETAIL_ENTRIES, error) : NULL;
    if (!audit)
        return 0;
    g_autoptr(GPtrArray) own_jobs = g_ptr_array_new();
    for (guint i = 0; i < jobs->len; i++)
        if (g_ascii_strcasecmp(((const MbJob *)jobs->pdata[i])->repository, name) == 0)
            g_ptr_array_add(own_jobs, jobs->pdata[i]);

    mb_page_add_repo(view->html, view->site, repo, DETAIL_ROWS);
    mb_page_add_parked(view->html, own_jobs);
    mb_page_add_queue(view->html, own_jobs);
    mb_page_add_audit(view->html, view->site, audit);
    return 200;
}

MbPage mb_page_status(MbStore *store, const char *site, GHashTable *query)
{
    const char *name = parameter(query, "repo");
    g_autofree char *text = g_strstrip(g_strdup(parameter(query, "q")));
    int64_t page = g_ascii_strtoll(parameter(query, "page"), NULL, 10);
    MbHtml *html = mb_html_new();
    const View view = { html, store, site, text, parameter(query, "state"), (int)CLAMP(page, 1, G_MAXINT) };

    mb_html_add(html,
                "<!doctype html>\n<html lang='en'><head><meta charset='utf-8'>"
                "<meta name='viewport' content='width=device-width,initial-scale=1'><title>%s%smergebot</title>",
                name, *name ? " · " : "");
    mb_page_add_style(html);
    mb_html_add(html, "</head>\n<body><header><h1><a href='?'>mergebot</a></h1></header><main>");
    if (!mb_store_is_writable(store))
        mb_html_add(html, "<p class='notice bad'>The store cannot be written, so deliveries are refused. "
                          "Check its disk.</p>");

    g_autoptr(GError) error = NULL;
    unsigned status = *name ? add_detail(&view, name, &error) : add_overview(&view, &error);
    if (error)
        mb_html_add(html, "<p class='notice bad'>The store cannot be read: %s</p>", error->message);

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%d %H:%M:%S");
    mb_html_add(html,
                "</main><footer class='soft'>mergebot %s for %s · as of %s UTC · <a href='metrics'>metrics</a>"
                "</footer></body></html>\n",
                MB_VERSION, site, time);
    return (MbPage){ status ? status : 503, "text/html; charset=utf-8", mb_html_finish(html) };
}
