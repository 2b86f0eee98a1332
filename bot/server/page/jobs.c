/* The status page's lists of jobs: parked, under way and recent. */
#include "bot/server/page/parts.h"

static void open_entry(MbHtml *html, const char *state, const char *repository)
{
    mb_html_add(html, "<li><div class='row'>");
    mb_html_add_badge(html, state);
    if (repository && *repository)
        mb_page_add_repo_link(html, repository);
}

static void add_job(MbHtml *html, const MbJob *job)
{
    static const char *const states[] = { "queued", "running", "parked" };
    open_entry(html, job->state == MB_JOB_QUEUED && job->last_error ? "retry" : states[job->state], job->repository);
    mb_html_add(html, "<span>%s %s</span><span class='soft end'>job %lld, queued ", job->kind, job->subject,
                (long long)job->id);
    mb_html_add_age(html, job->queued_at);
    mb_html_add(html, " ago</span></div>");
    if (job->last_error)
        mb_html_add(html, "<p>%s</p>", job->last_error);
    if (job->state == MB_JOB_PARKED)
        mb_html_add(html,
                    "<p><span class='soft'>Once the cause is fixed:</span> "
                    "<code class='command'>mergebot jobs --retry %lld</code></p>",
                    (long long)job->id);
    mb_html_add(html, "</li>\n");
}

static void add_jobs(MbHtml *html, const char *id, const char *heading, const GPtrArray *jobs, bool parked)
{
    guint shown = 0;
    for (guint i = 0; i < jobs->len; i++) {
        const MbJob *job = jobs->pdata[i];
        if ((job->state == MB_JOB_PARKED) != parked)
            continue;
        if (shown++ == 0)
            mb_html_add(html, "<section id='%s'><h2>%s</h2><ul class='card'>", id, heading);
        add_job(html, job);
    }
    if (shown)
        mb_html_add(html, "</ul></section>");
}

void mb_page_add_parked(MbHtml *html, const GPtrArray *jobs)
{
    add_jobs(html, "parked", "Parked jobs", jobs, true);
}

void mb_page_add_queue(MbHtml *html, const GPtrArray *jobs)
{
    add_jobs(html, "queue", "Queue", jobs, false);
}

void mb_page_add_audit(MbHtml *html, const char *site, const GPtrArray *entries)
{
    if (!entries->len)
        return;
    mb_html_add(html, "<section id='recent'><h2>Recent jobs</h2><ul class='card'>");
    for (guint i = 0; i < entries->len; i++) {
        const MbAuditEntry *entry = entries->pdata[i];
        open_entry(html, entry->outcome, entry->repository);
        mb_html_add(html, "<span>");
        mb_html_add_forge_link(html, site, entry->url, entry->what);
        mb_html_add(html, "</span><span class='soft end'>");
        mb_html_add_age(html, entry->time);
        mb_html_add(html, " ago</span></div><p>%s</p><p class='soft'>job %lld, cause: %s</p></li>\n", entry->reason,
                    (long long)entry->job, entry->cause);
    }
    mb_html_add(html, "</ul></section>");
}
