/* Questions to the forge whose answers one can do without. */
#include "bot/jobs/status/inquiry.h"

#include "bot/jobs/heads.h"
#include "bot/sys/log.h"

void mb_inquiry_clear(MbInquiry *inquiry)
{
    g_clear_pointer(&inquiry->pulls, g_ptr_array_unref);
}

void mb_inquiry_give_up(MbInquiry *inquiry, const GError *fault)
{
    inquiry->has_failed = true;
    mb_log(MB_LOG_WARNING, "%s; going on from git alone", fault->message);
}

/* Where people keep a head, the bot goes on with NAME--2. */
static bool is_head(const char *head, const char *usual)
{
    if (!g_str_has_prefix(head, usual))
        return false;
    const char *rest = head + strlen(usual);
    return !*rest || g_str_has_prefix(rest, "--");
}

const MbPull *mb_inquiry_find_forward(MbInquiry *inquiry, const char *source, const char *target)
{
    g_autoptr(GError) fault = NULL;
    if (!inquiry->pulls && mb_inquiry_can_ask(inquiry) &&
        !(inquiry->pulls = mb_forge_list_open_pulls(inquiry->project->forge, &fault)))
        mb_inquiry_give_up(inquiry, fault);

    g_autofree char *usual = mb_head_of_hop(MB_FORWARD_PREFIX, source, target);
    const MbPull *by_hand = NULL;
    for (guint i = 0; inquiry->pulls && i < inquiry->pulls->len; i++) {
        const MbPull *pull = inquiry->pulls->pdata[i];
        if (pull->is_from_fork || !g_str_equal(pull->base, target))
            continue;
        if (is_head(pull->head, usual))
            return pull;
        if (g_str_equal(pull->head, source))
            by_hand = pull;
    }
    return by_hand;
}

bool mb_inquiry_read_ci(MbInquiry *inquiry, MbOid commit, MbCi *ci)
{
    if (!mb_inquiry_can_ask(inquiry))
        return false;
    g_autoptr(GError) fault = NULL;
    g_autoptr(GHashTable) checks = mb_forge_read_checks(inquiry->project->forge, commit, &fault);
    if (checks)
        *ci = mb_ci_sum(checks, NULL);
    else
        mb_inquiry_give_up(inquiry, fault);
    return checks != NULL;
}
