/* Refuses to revert a forward merge as a whole. */
#include "bot/jobs/heads.h"
#include "bot/jobs/revert/private.h"
#include "rules/chain/forwards.h"
#include "rules/chain/messages.h"
#include "rules/text.h"

enum {
    COMMITS_OFFERED = 20,
    SUBJECT_LIMIT = 72,
};

/* Returns the index of the link on whose own line @id lies, or -1. */
static int find_trail(const MbChain *chain, MbOid id)
{
    for (guint i = 0; i < chain->links->len; i++) {
        const GPtrArray *trail = ((const MbLink *)chain->links->pdata[i])->trail;
        for (guint j = 0; j < trail->len; j++)
            if (mb_oid_equal(((const MbCommit *)trail->pdata[j])->id, id))
                return (int)i;
    }
    return -1;
}

static bool is_forward(const MbRevert *revert)
{
    const MbChain *chain = revert->chain;
    const MbConfig *config = revert->project->config;
    const MbCommit *commit = revert->change->last;
    const MbPull *pull = revert->change->is_part ? NULL : revert->change->pull;
    g_auto(MbMergeNames) names = mb_merge_names_read(commit->message);
    if (names.automatic)
        return true;
    if (commit->parent_count > 1) {
        int source = find_trail(chain, commit->parents[1]);
        if (source >= 0 && source != find_trail(chain, commit->id))
            return true;
    }
    /* A fork's branch may have any name. */
    if (pull ? pull->is_from_fork : commit->parent_count == 1)
        return false;
    const char *source = pull ? pull->head : names.source;
    const char *target = pull ? pull->base : names.target;
    return (source && g_str_has_prefix(source, MB_FORWARD_PREFIX)) ||
           (source && target &&
            mb_party_precedes(mb_party_named(chain, config, source), mb_party_named(chain, config, target)));
}

bool mb_revert_refuse_forward(const MbRevert *revert, GError **error)
{
    if (!is_forward(revert))
        return true;
    const GPtrArray *parts = revert->change->parts;
    g_autoptr(GString) offer = g_string_new(NULL);
    for (guint i = 0; i < MIN(parts->len, COMMITS_OFFERED); i++) {
        const MbCommit *part = parts->pdata[i];
        g_autofree char *line = mb_text_line(part->subject);
        g_autofree char *subject = mb_text_shorten(line, SUBJECT_LIMIT);
        g_string_append_printf(offer, "%s %.12s (%s)", i == 0 ? ":" : ",", part->id.hex, subject);
    }
    if (parts->len > COMMITS_OFFERED)
        g_string_append_printf(offer, " and %u older ones", parts->len - COMMITS_OFFERED);
    return mb_fail(error, MB_ERROR_CONFIG,
                   "%s is a forward merge. Reverting it as a whole would keep its commits out for good, since no later "
                   "forward brings them again. Revert the bad one among them instead%s",
                   revert->name, offer->str);
}
