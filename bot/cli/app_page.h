/* The part of registering an App that takes a person with a browser. */
#pragma once

#include "bot/forge/github_manifest.h"

/* Serves a page on loopback that sends @manifest to @site, and tells on stderr how to reach it. Waits up to an hour for
 * a code that works, from GitHub's redirect or from stdin. @organisation may be NULL. */
MbNewApp *mb_app_page_register(const char *site, const char *organisation, json_t *manifest, GError **error);
