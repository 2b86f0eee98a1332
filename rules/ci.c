/* Sums up the outcomes of a commit's checks. */
#include "rules/ci.h"

#include <glib.h>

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
