/* Which of several branches with the same number is the link. */
#include "rules/chain/twins.h"

unsigned mb_chain_count_twins(const MbChain *chain, unsigned first)
{
    MbLink *const *links = (MbLink *const *)chain->links->pdata;
    unsigned end = first + 1;
    while (end < chain->links->len && mb_number_compare(links[first]->number, links[end]->number) == 0)
        end++;
    return end - first;
}

void mb_chain_settle_twins(MbChain *chain, unsigned first, const MbTwinFacts *facts, const char *next,
                           const char *default_branch)
{
    enum {
        BY_DEFAULT,
        BY_OWN,
        BY_WHOLE,
        TESTS
    };
    unsigned count = mb_chain_count_twins(chain, first);
    /* Own commits come before tips: a twin that was left behind is contained for ever, while the live one stops
     * being contained with each new fix. */
    for (int test = 0; test < TESTS; test++) {
        MbLink *winner = NULL;
        unsigned passed = 0;
        for (unsigned i = 0; i < count; i++) {
            MbLink *link = chain->links->pdata[first + i];
            const bool passes[TESTS] = { g_strcmp0(link->name, default_branch) == 0, facts[i].own, facts[i].whole };
            passed += passes[test];
            winner = passes[test] ? link : winner;
        }
        if (passed != 1)
            continue;

        winner->twin = false;
        g_autofree char *why = test == BY_DEFAULT ? g_strdup("is the default branch")
                                                  : g_strdup_printf("is the one that %s contains", next);
        for (unsigned i = count; i-- > 0;) {
            const MbLink *link = chain->links->pdata[first + i];
            if (link != winner)
                mb_chain_set_aside(chain, link->name,
                                   "%s is no link: its twin %s %s; branches.skip can leave out that "
                                   "one instead.",
                                   link->name, winner->name, why);
        }
        return;
    }
}
