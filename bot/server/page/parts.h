/* The status page, and the parts that it is made of. */
#pragma once

#include "bot/server/census.h"
#include "bot/server/page/html.h"
#include "webhooks/listener.h"

/* Takes `repo` for one repository; or else `q` (part of a name), `state` and `page`. */
MbPage mb_page_status(MbStore *store, const char *site, GHashTable *query);

void mb_page_add_style(MbHtml *html);

/* Draws the chain in up to @most_rows rows, folding the oldest branches if there are more. */
void mb_page_add_picture(MbHtml *html, const MbStanding *standing, guint most_rows);

void mb_page_add_repo(MbHtml *html, const char *site, const MbStoredRepo *repo, guint most_rows);

/* A link to the page of one repository. */
void mb_page_add_repo_link(MbHtml *html, const char *name);

/* Each shows the MbJobs or MbAuditEntries that are its own, and nothing if there are none. */
void mb_page_add_parked(MbHtml *html, const GPtrArray *jobs);
void mb_page_add_queue(MbHtml *html, const GPtrArray *jobs);
void mb_page_add_audit(MbHtml *html, const char *site, const GPtrArray *entries);
