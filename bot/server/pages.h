/* What operators read: health, metrics and the status page. */
#pragma once

#include "bot/store/store.h"
#include "webhooks/listener.h"

/* /healthz, /readyz and /metrics, which name no repository and so are safe on the public listener. */
MbPage mb_pages_public(MbStore *store, const char *path);

/* Those, and the status page. It links to nothing outside the forge at @site. */
MbPage mb_pages_private(MbStore *store, const char *site, const char *path, GHashTable *query);
