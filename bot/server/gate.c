/* The server's side of the merge gate. */
#include "bot/server/gate.h"

#include "bot/jobs/gate/gate.h"

/* Notes, each followed by a pull request's number. */
#define MEMORY "gate memory "
#define WAITING "gate waiting " /* holds the head */

static bool read_note(const MbVisit *visit, const char *prefix, const char *number, char **value, GError **error)
{
    g_autofree char *name = g_strconcat(prefix, number, NULL);
    return mb_store_read_note(visit->server->store, visit->job->repository, name, value, error);
}

/* Spares the disk a write where the note says @value already, or is missing and would say no more than @blank. */
static bool write_note(const MbVisit *visit, const char *prefix, const char *value, const char *blank, GError **error)
{
    g_autofree char *name = g_strconcat(prefix, visit->job->subject, NULL);
    g_autofree char *before = NULL;
    return read_note(visit, prefix, visit->job->subject, &before, error) &&
           (g_strcmp0(before ? before : blank, value) == 0 ||
            mb_store_write_note(visit->server->store, visit->job, name, value, error));
}

static bool order(const MbVisit *visit, const char *kind, const char *subject, const char *hint, GError **error)
{
    const MbJob *job = visit->job;
    guint causes = g_strv_length(job->causes);
    const MbOrder order = { job->repository,   0, kind, subject, hint, causes ? job->causes[causes - 1] : job->kind,
                            job->is_background };
    return mb_store_enqueue(visit->server->store, &order, 1, error);
}

bool mb_gate_order_waiting(const MbVisit *visit, MbOid head, GError **error)
{
    g_autoptr(GPtrArray) names = mb_store_list_notes(visit->server->store, visit->job->repository, WAITING, error);
    for (guint i = 0; names && i < names->len; i++) {
        const char *number = (const char *)names->pdata[i] + strlen(WAITING);
        g_autofree char *waits_at = NULL;
        if (!read_note(visit, WAITING, number, &waits_at, error) ||
            ((!mb_oid_is_set(head) || g_strcmp0(waits_at, head.hex) == 0) &&
             !order(visit, MB_JOB_GATE, number, NULL, error)))
            return false;
    }
    return names != NULL;
}

bool mb_gate_is_due(const MbVisit *visit, bool *is_due, GError **error)
{
    const MbJob *job = visit->job;
    MbOid commit = mb_oid_parse(job->subject);
    *is_due = false;
    if (mb_oid_is_set(commit))
        return mb_gate_order_waiting(visit, commit, error);
    g_autofree char *head = NULL;
    if (!read_note(visit, WAITING, job->subject, &head, error))
        return false;
    *is_due = head || g_strv_contains((const char *const *)job->hints, MB_GATE_ASKED);
    return true;
}

bool mb_gate_is_held(const MbVisit *visit, int64_t number, bool *is_held, GError **error)
{
    g_autofree char *subject = g_strdup_printf("%" G_GINT64_FORMAT, number);
    g_autofree char *waits_at = NULL;
    g_autofree char *json = NULL;
    if (!read_note(visit, WAITING, subject, &waits_at, error) || !read_note(visit, MEMORY, subject, &json, error))
        return false;
    g_autoptr(MbGateMemory) memory = mb_gate_memory_parse(json);
    *is_held = waits_at && mb_gate_memory_is_held(memory);
    return true;
}

/* In this order, a kill between the two writes leaves no wish that nothing would look at again. */
static bool save(void *visit, const MbGateMemory *memory, MbOid head, GError **error)
{
    g_autoptr(MbGateMemory) empty = mb_gate_memory_parse(NULL);
    g_autofree char *blank = mb_gate_memory_format(empty);
    g_autofree char *json = mb_gate_memory_format(memory);
    bool waits = mb_oid_is_set(head);
    return (!waits || write_note(visit, WAITING, head.hex, NULL, error)) &&
           write_note(visit, MEMORY, json, blank, error) && (waits || write_note(visit, WAITING, NULL, NULL, error));
}

static void record(void *visit, const char *what, const char *outcome, const char *reason, const char *url)
{
    mb_visit_record(visit, what, outcome, reason, url);
}

bool mb_visit_gate(const MbVisit *visit, GError **error)
{
    MbProject *project = visit->project;
    const MbJob *job = visit->job;
    g_autoptr(MbChain) chain = NULL;
    g_autofree char *broken = NULL;
    if (!mb_visit_survey(visit, &chain, &broken, error))
        return false;
    if (!chain) { /* a sync reports it to the maintainers */
        mb_visit_record(visit, "look at a pull request", "paused", broken, NULL);
        return true;
    }
    g_autofree char *json = NULL;
    if (!read_note(visit, MEMORY, job->subject, &json, error))
        return false;
    g_autoptr(MbGateMemory) memory = mb_gate_memory_parse(json);
    const MbGateHooks hooks = { save, record, (void *)visit };
    MbGateOutcome outcome = { 0 };
    return mb_gate_look(project, chain, g_ascii_strtoll(job->subject, NULL, 10), memory, hooks, &outcome, error) &&
           (!outcome.has_changed || order(visit, MB_JOB_GATE, job->subject, MB_GATE_ASKED, error)) &&
           (!outcome.wants_sync || order(visit, MB_JOB_SYNC, "", NULL, error));
}
