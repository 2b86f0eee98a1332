/* What triage keeps in the store: its notes and its part of the audit log. */
#include <stdlib.h>

#include "bot/jobs/triage/private.h"

json_t *mb_triage_read_note(const MbTriage *triage, const char *name, GError **error)
{
    g_autofree char *text = NULL;
    if (!mb_store_read_note(triage->setting->store, triage->setting->job->repository, name, &text, error))
        return NULL;
    json_t *note = text ? json_loads(text, 0, NULL) : NULL;
    return note ? note : json_object();
}

bool mb_triage_write_note(const MbTriage *triage, const char *name, const json_t *note, GError **error)
{
    char *text = note ? json_dumps(note, JSON_COMPACT) : NULL;
    bool ok = mb_store_write_note(triage->setting->store, triage->setting->job, name, text, error);
    free(text);
    return ok;
}

GPtrArray *mb_triage_list_notes(const MbTriage *triage, const char *prefix, GError **error)
{
    return mb_store_list_notes(triage->setting->store, triage->setting->job->repository, prefix, error);
}

void mb_triage_record(const MbTriage *triage, const char *subject, const char *outcome, const char *reason,
                      const char *url)
{
    g_autofree char *what = g_strconcat("triage ", subject, NULL);
    triage->setting->record(triage->setting->data, what, outcome, reason, url);
}
