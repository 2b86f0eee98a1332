/* What releases and past forward merges say: which links are live, and where they flow. */
#include "rules/chain/habits.h"

#include "rules/chain/names.h"

/* So many merges in a row make a habit that one exception does not break. */
#define SETTLED_RUN 4
/* Once so many lines have gone straight to the last link, what came before them is history. */
#define LINE_LIMIT 3

/* Returns the first release of the link at @index. A release belongs to the oldest link that covers it. */
static const MbRelease *first_release(const MbChain *chain, unsigned index, const GPtrArray *releases)
{
    MbLink *const *links = (MbLink *const *)chain->links->pdata;
    const MbRelease *first = NULL;
    for (unsigned i = 0; i < releases->len; i++) {
        const MbRelease *release = releases->pdata[i];
        bool own = mb_number_covers(links[index]->number, release->number);
        for (unsigned j = 0; own && j < index; j++)
            own = !mb_number_covers(links[j]->number, release->number) ||
                  mb_number_compare(links[j]->number, links[index]->number) == 0;
        if (own && (!first || release->time < first->time))
            first = release;
    }
    return first;
}

/* Whether a recent forward after @since involved @link, and none has gone round it since. */
static bool still_forwards(const MbChain *chain, const MbLink *link, int64_t since, int64_t now)
{
    for (unsigned i = 0; i < chain->forwards->len; i++) {
        const MbPastForward *forward = chain->forwards->pdata[i];
        if (forward->time <= MAX(since, now - MB_HABIT_SPAN))
            break;
        if (g_str_equal(forward->source, link->name) || g_str_equal(forward->target, link->name))
            return true;
        if (mb_number_precedes(forward->from, link->number) && mb_number_precedes(link->number, forward->into))
            break;
    }
    return false;
}

static bool take_configured_state(MbLink *link, const MbConfig *config)
{
    void *state = NULL;
    if (!g_hash_table_lookup_extended(config->branches.states, link->name, NULL, &state))
        return false;
    link->state = GPOINTER_TO_INT(state);
    link->state_reason = g_strdup("branches.states says so");
    return true;
}

void mb_chain_decide_states(MbChain *chain, const MbConfig *config, const GPtrArray *releases)
{
    int64_t now = 0; /* rules have no clock: the present is the newest commit on any link */
    for (unsigned i = 0; i < chain->links->len; i++)
        now = MAX(now, ((const MbLink *)chain->links->pdata[i])->time);

    const MbRelease *successor = NULL; /* the first release of the nearest later line that has one */
    for (unsigned i = chain->links->len; i-- > 0;) {
        MbLink *link = chain->links->pdata[i];
        const MbRelease *own = first_release(chain, i, releases);
        bool superseded = successor && !mb_number_covers(link->number, successor->number);
        if (!take_configured_state(link, config) && superseded && (own || link->time < now - MB_HABIT_SPAN)) {
            if (still_forwards(chain, link, successor->time, now)) {
                link->state_reason = g_strdup_printf("it still forwards, though %s is out", successor->tag);
            } else {
                link->state = MB_STATE_CLOSED;
                link->closed_since = successor->time;
                link->state_reason =
                    own ? g_strdup_printf("it is released, and so is its successor (%s)", successor->tag)
                        : g_strdup_printf("it lies idle, and %s is out", successor->tag);
            }
        }
        successor = own ? own : successor;
    }
}

/* Whether @link had been cut when @forward was merged into @last. */
static bool existed_at(const MbLink *link, const MbLink *last, const MbPastForward *forward)
{
    for (unsigned i = 0; i < last->trail->len; i++)
        if (mb_oid_equal(((const MbCommit *)last->trail->pdata[i])->id, link->fork))
            return i > forward->depth;
    return link->trail->len > 0 &&
           ((const MbCommit *)link->trail->pdata[link->trail->len - 1])->committer.time < forward->time;
}

/* Returns the flow that one merge proves. A merge into the last link proves nothing unless it went round a live
 * link: the newest version branch goes there under either flow. */
static MbFlow flow_shown(const MbChain *chain, const MbPastForward *forward)
{
    const MbLink *last = mb_chain_get_last(chain);
    if (!g_str_equal(forward->target, last->name))
        return MB_FLOW_CHAIN;
    int source = mb_chain_find(chain, forward->source);
    for (int i = source + 1; i + 1 < (int)chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        bool between = mb_number_is_set(link->number) ? mb_number_precedes(forward->from, link->number) : source >= 0;
        bool was_live = link->state != MB_STATE_CLOSED || link->closed_since > forward->time;
        if (between && was_live && existed_at(link, last, forward))
            return MB_FLOW_TO_LAST;
    }
    return MB_FLOW_DETECT;
}

/* The recent forwards that bear on the flow. */
typedef struct {
    const MbPastForward *proofs[SETTLED_RUN + 1]; /* newest first */
    MbFlow flows[SETTLED_RUN + 1];
    unsigned count;
    const char *lines[LINE_LIMIT]; /* the sources of merges into a last link that has no number */
    unsigned line_count;
} Evidence;

static bool is_in_scheme(const char *branch, const char *scheme)
{
    g_autofree char *own = mb_name_scheme(branch);
    return g_strcmp0(own, scheme) == 0;
}

static Evidence weigh(const MbChain *chain)
{
    Evidence evidence = { 0 };
    g_autofree char *scheme = mb_name_scheme(((const MbPastForward *)chain->forwards->pdata[0])->source);
    for (unsigned i = 0; i < chain->forwards->len && evidence.count <= SETTLED_RUN && evidence.line_count < LINE_LIMIT;
         i++) {
        const MbPastForward *forward = chain->forwards->pdata[i];
        /* A project that renames its branches often changes its way of working with them. */
        if (!is_in_scheme(forward->source, scheme) && !is_in_scheme(forward->target, scheme))
            continue;
        if (evidence.count > 0 && forward->time < evidence.proofs[0]->time - MB_HABIT_SPAN)
            break;
        MbFlow flow = flow_shown(chain, forward);
        if (flow != MB_FLOW_DETECT) {
            evidence.proofs[evidence.count] = forward;
            evidence.flows[evidence.count++] = flow;
        }
        bool is_new_line = flow != MB_FLOW_CHAIN && !mb_number_is_set(forward->into);
        for (unsigned j = 0; j < evidence.line_count; j++)
            is_new_line &= !g_str_equal(evidence.lines[j], forward->source);
        if (is_new_line)
            evidence.lines[evidence.line_count++] = forward->source;
    }
    return evidence;
}

/* Returns the index of the proof that stands for the present habit, or -1 if they contradict each other. */
static int prevailing(const Evidence *evidence)
{
    if (evidence->count == 1)
        return evidence->flows[0] == MB_FLOW_CHAIN && evidence->line_count == LINE_LIMIT ? -1 : 0;
    if (evidence->flows[0] == evidence->flows[1])
        return 0;
    for (unsigned i = 2; i <= SETTLED_RUN; i++)
        if (i >= evidence->count || evidence->flows[i] != evidence->flows[1])
            return -1;
    return 1;
}

static void set_flow(MbChain *chain, MbFlow flow, const char *because)
{
    const char *last = mb_chain_get_last(chain)->name;
    chain->flow = flow;
    chain->flow_reason = flow == MB_FLOW_TO_LAST
                             ? g_strdup_printf("Each branch flows straight to %s: %s.", last, because)
                             : g_strdup_printf("Each branch flows to the next: %s.", because);
}

static void follow_history(MbChain *chain)
{
    Evidence evidence = weigh(chain);
    if (evidence.count == 0) {
        /* With one line's merges alone to go by, the names decide: release/X usually goes straight to main. */
        bool straight =
            evidence.line_count > 1 || (evidence.line_count == 1 && g_str_has_prefix(evidence.lines[0], "release"));
        set_flow(chain, straight ? MB_FLOW_TO_LAST : MB_FLOW_CHAIN,
                 straight ? "the recent forward merges all went there, none into another version branch"
                          : "no past merge went round a live branch");
        return;
    }
    int index = prevailing(&evidence);
    const MbPastForward *proof = evidence.proofs[MAX(index, 0)];
    if (index < 0) {
        chain->flow_reason = g_strdup_printf(
            "past merges go both from one version branch to the next and straight to %s (lately %s into %s); set "
            "branches.flow to chain or to-last",
            mb_chain_get_last(chain)->name, proof->source, proof->target);
        return;
    }
    g_autofree char *because =
        g_strdup_printf("so do the recent merges, such as %s into %s", proof->source, proof->target);
    set_flow(chain, evidence.flows[index], because);
}

void mb_chain_decide_flow(MbChain *chain, const MbConfig *config)
{
    if (chain->links->len == 0)
        return;
    if (config->branches.flow != MB_FLOW_DETECT)
        set_flow(chain, config->branches.flow, "branches.flow says so");
    else if (chain->forwards->len > 0)
        follow_history(chain);
    else if (chain->cherry_picks)
        set_flow(chain, MB_FLOW_CHAIN,
                 "that is the default; this project cherry-picks, and its recent history holds no forward merge");
    else
        set_flow(chain, MB_FLOW_CHAIN, "that is the default, and recent history holds no forward merge");
}
