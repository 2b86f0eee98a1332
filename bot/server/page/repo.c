/* One repository's card on the status page: its chain, and what waits there. */
#include <inttypes.h>

#include "bot/server/page/parts.h"

void mb_page_add_repo_link(MbHtml *html, const char *name)
{
    g_autofree char *escaped = g_uri_escape_string(name, "/", false);
    mb_html_add(html, "<a href='?repo=%s'>%s</a>", escaped, name);
}

static void add_hop(MbHtml *html, const char *site, const MbStandingHop *hop)
{
    mb_html_add(html, "<li><div class='row'>");
    mb_html_add_badge(html, hop->status);
    mb_html_add(html, "<span><code>%s</code> → <code>%s</code></span>", hop->source, hop->target);
    if (hop->pull) {
        g_autofree char *label = g_strdup_printf("#%" PRId64, hop->pull);
        mb_html_add_forge_link(html, site, hop->url, label);
    }
    if (hop->since) {
        mb_html_add(html, "<span class='soft end'>behind for ");
        mb_html_add_age(html, hop->since);
        mb_html_add(html, "</span>");
    }
    mb_html_add(html, "</div><p>%s</p></li>", hop->reason);
}

/* The most urgent come first, so that they are not among those left out. */
static void add_hops(MbHtml *html, const char *site, const MbStanding *standing, guint most)
{
    guint behind = 0;
    mb_html_add(html, "<ul>");
    for (MbHopStatus status = 0; status < MB_HOP_UP_TO_DATE; status++)
        for (guint i = 0; i < standing->hops->len; i++)
            if (mb_census_classify_hop(standing->hops->pdata[i]) == status && behind++ < most)
                add_hop(html, site, standing->hops->pdata[i]);
    if (behind > most)
        mb_html_add(html, "<li class='soft'>And %d more.</li>", (int)(behind - most));
    if (!behind && !standing->paused)
        mb_html_add(html, "<li class='soft'>%s</li>",
                    standing->hops->len ? "Nothing waits." : "No branch here flows into another.");
    mb_html_add(html, "</ul>");
}

void mb_page_add_repo(MbHtml *html, const char *site, const MbStoredRepo *repo, guint most_rows)
{
    g_autoptr(MbStanding) standing = mb_standing_parse(repo->state);
    const char *state = mb_repo_state_words[mb_census_classify_repo(standing)];
    mb_html_add(html, "<article class='card'><div class='row'><h3>");
    mb_page_add_repo_link(html, repo->name);
    mb_html_add(html, "</h3>");
    mb_html_add_badge(html, state);
    if (standing->time) {
        mb_html_add(html, "<span class='soft end'>checked ");
        mb_html_add_age(html, standing->time);
        mb_html_add(html, " ago</span>");
    }
    mb_html_add(html, "</div>");

    if (standing->paused)
        mb_html_add(html, "<p class='notice %s'>%s</p>", mb_html_get_tone(state), standing->paused);
    else if (!standing->time)
        mb_html_add(html, "<p class='soft'>No job has finished here yet.</p>");
    else if (!standing->links->len)
        mb_html_add(html, "<p class='soft'>It has no version branches.</p>");
    if (standing->links->len) {
        mb_html_add(html, "<div class='chain'>");
        mb_page_add_picture(html, standing, most_rows);
        add_hops(html, site, standing, most_rows);
        mb_html_add(html, "</div>");
    }
    mb_html_add(html, "</article>\n");
}
