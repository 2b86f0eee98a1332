/* The one place that sets up a libcurl handle. */
#pragma once

#include <curl/curl.h>
#include <glib.h>

typedef struct curl_slist curl_slist;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(curl_slist, curl_slist_free_all)

/* Returns a handle that speaks HTTP and HTTPS alone, follows no redirect, and gives up on a server that is silent for
 * mb_network_timeout(). Proxies and trusted certificates come from the environment. Never NULL; safe in any thread. */
CURL *mb_curl_new(void);

/* How many seconds a server may stay silent: MERGEBOT_TIMEOUT, 30 by default. */
long mb_network_timeout(void);
