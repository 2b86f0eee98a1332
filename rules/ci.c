/* Sums up the outcomes of a commit's checks. */
#include "rules/ci.h"

/* Any other outcome is pending: a run that was cancelled, or waits for approval, has yet to give its verdict. */
static const struct {
    const char *outcome;
    MbCi verdict;
} outcomes[] = {
    { "success", MB_CI_GREEN }, { "failure", MB_CI_RED },  { "error", MB_CI_RED },    { "timed_out", MB_CI_RED },
    { "skipped", MB_CI_NONE },  { "neutral", MB_CI_NONE }, { "warning", MB_CI_NONE },
};

MbCi mb_ci_weigh(MbCi verdict, const char *outcome)
{
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
        if (g_strcmp0(outcome, outcomes[i].outcome) == 0)
            return MAX(verdict, outcomes[i].verdict);
    return MAX(verdict, MB_CI_PENDING);
}

MbCi mb_ci_sum(GHashTable *checks, GHashTable *before)
{
    MbCi verdict = MB_CI_NONE;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, checks);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);)
        verdict = MAX(verdict, (MbCi)GPOINTER_TO_INT(value));
    if (verdict != MB_CI_GREEN || !before)
        return verdict;

    bool expects_one = false;
    bool has_one = false;
    g_hash_table_iter_init(&iterator, before);
    for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);) {
        void *now = NULL;
        if (GPOINTER_TO_INT(value) != MB_CI_GREEN)
            continue;
        expects_one = true;
        if (!g_hash_table_lookup_extended(checks, name, NULL, &now))
            continue;
        if (GPOINTER_TO_INT(now) != MB_CI_GREEN)
            return MB_CI_PENDING;
        has_one = true;
    }
    return has_one || !expects_one ? MB_CI_GREEN : MB_CI_PENDING;
}
