/* Routes what operators read: health, metrics and the status page. */
#include "bot/server/pages.h"

#include "bot/server/metrics.h"
#include "bot/server/page/parts.h"

MbPage mb_pages_public(MbStore *store, const char *path)
{
    if (g_str_equal(path, "/healthz"))
        return (MbPage){ 200, NULL, g_strdup("ok\n") };
    if (g_str_equal(path, "/readyz"))
        return mb_store_is_writable(store)
                   ? (MbPage){ 200, NULL, g_strdup("ok\n") }
                   : (MbPage){ 503, NULL, g_strdup("the store cannot be written; check its disk or its database\n") };
    if (g_str_equal(path, "/metrics"))
        return (MbPage){ 200, "text/plain; version=0.0.4; charset=utf-8", mb_metrics_format(store) };
    return (MbPage){ 0 };
}

MbPage mb_pages_private(MbStore *store, const char *site, const char *path, GHashTable *query)
{
    return g_str_equal(path, "/") ? mb_page_status(store, site, query) : mb_pages_public(store, path);
}
