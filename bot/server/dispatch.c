/* Turns a delivery into jobs. An event is only a hint to look, so a doubled, late or forged one costs a look. */
#include "bot/server/gate.h"
#include "bot/server/metrics.h"
#include "bot/server/server.h"
#include "bot/server/triage.h"
#include "bot/sys/log.h"

enum {
    ACCEPTED = 202,
    UNAVAILABLE = 503,
};

static void order(GArray *orders, const MbEvent *event, const char *kind, const char *subject, const char *hint)
{
    const MbOrder job = { event->repository, event->installation, kind, subject, hint, event->delivery, false };
    g_array_append_val(orders, job);
}

static bool is_bots(const char *branch)
{
    return branch && g_str_has_prefix(branch, MB_BOT_BRANCH_PREFIX);
}

/* The bot's own pushes to a version branch are not passed over: one made from a terminal may have stopped mid-chain. */
static void order_for_push(GArray *orders, const MbEvent *event)
{
    if (is_bots(event->branch) && (event->is_sealed || event->is_deleted))
        return;
    bool is_news = event->branch && !is_bots(event->branch) && !event->is_deleted;
    order(orders, event, MB_JOB_SYNC, "", is_news ? event->branch : NULL);
}

static void order_for_repository(GArray *orders, const MbEvent *event, const char *pull)
{
    switch (event->kind) {
    case MB_EVENT_PUSH:
        order_for_push(orders, event);
        break;
    case MB_EVENT_TAG: /* a release may close a line */
        order(orders, event, MB_JOB_SYNC, "", NULL);
        break;
    case MB_EVENT_PULL:
        if (is_bots(event->branch) && (event->action == MB_ACTION_OPENED || event->action == MB_ACTION_CLOSED))
            order(orders, event, MB_JOB_SYNC, "", NULL);
        if (event->action == MB_ACTION_OPENED || event->action == MB_ACTION_UPDATED)
            order(orders, event, MB_JOB_PREVIEW, pull, NULL);
        order(orders, event, MB_JOB_GATE, pull, event->action == MB_ACTION_LABELLED ? MB_GATE_ASKED : NULL);
        break;
    case MB_EVENT_COMMAND:
        order(orders, event, MB_JOB_GATE, pull, MB_GATE_ASKED);
        break;
    case MB_EVENT_REVIEW:
        order(orders, event, MB_JOB_RECHECK, "", NULL);
        order(orders, event, MB_JOB_GATE, pull, NULL);
        break;
    case MB_EVENT_CHECKS:
        order(orders, event, MB_JOB_RECHECK, "", NULL);
        if (mb_oid_is_set(event->commit)) {
            order(orders, event, MB_JOB_GATE, event->commit.hex, NULL);
            order(orders, event, MB_JOB_TRIAGE, event->commit.hex, event->has_failed ? MB_HINT_FAILED : NULL);
        }
        break;
    case MB_EVENT_REPOSITORIES:
    case MB_EVENT_OTHER:
        break;
    }
}

static void order_for_list(GArray *orders, const MbServer *server, const MbEvent *event, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        const MbOrder job = { names->pdata[i], event->installation, MB_JOB_SYNC, "", NULL, event->delivery, true };
        if (mb_server_serves(server->settings, job.repository))
            g_array_append_val(orders, job);
    }
}

static bool forget_removed(const MbServer *server, const MbEvent *event, GError **error)
{
    if (event->removed->len == 1 && event->added->len == 1 && g_str_equal(event->name, "repository"))
        return mb_store_rename_repo(server->store, event->removed->pdata[0], event->added->pdata[0], error);
    for (guint i = 0; i < event->removed->len; i++)
        if (!mb_store_forget_repos(server->store, event->removed->pdata[i], 0, error))
            return false;
    return !event->removes_all || !event->installation ||
           mb_store_forget_repos(server->store, NULL, event->installation, error);
}

static MbPage answer(const MbEvent *event, unsigned status, const char *outcome, const char *why)
{
    mb_metrics_count(MB_COUNT_DELIVERIES, outcome);
    mb_log_set_field("delivery", event->delivery);
    mb_log_set_field("repository", event->repository);
    mb_log(status == ACCEPTED ? MB_LOG_INFO : MB_LOG_ERROR, "%s%s%s%s: %s, %s", event->name,
           event->branch ? " on " : "", event->branch ? event->branch : "", event->is_forced ? " (forced)" : "",
           outcome, why);
    mb_log_clear_fields();
    return (MbPage){ status, NULL,
                     g_strdup_printf("%s: %s\n", outcome, status == ACCEPTED ? why : "the store cannot be written") };
}

MbPage mb_server_dispatch(MbServer *server, const MbEvent *event)
{
    g_autoptr(GArray) orders = g_array_new(false, false, sizeof(MbOrder));
    g_autofree char *pull = g_strdup_printf("%" G_GINT64_FORMAT, event->pull);
    bool is_served = event->repository && mb_server_serves(server->settings, event->repository);
    if (is_served)
        order_for_repository(orders, event, pull);
    order_for_list(orders, server, event, event->added);
    if (orders->len == 0 && event->removed->len == 0 && !event->removes_all)
        return answer(event, ACCEPTED, "ignored",
                      is_served || !event->repository ? "nothing to do" : "MERGEBOT_OWNERS does not list it");

    g_autoptr(GError) error = NULL;
    bool is_new = false;
    if (!mb_store_accept(server->store, event->delivery, (const MbOrder *)orders->data, orders->len, &is_new, &error) ||
        (is_new && !forget_removed(server, event, &error)))
        return answer(event, UNAVAILABLE, "unstored", error ? error->message : "");
    if (is_new)
        mb_server_wake(server);
    return answer(event, ACCEPTED, is_new ? "accepted" : "duplicate", is_new ? "queued" : "it was stored before");
}
