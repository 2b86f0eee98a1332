/* Whether a branch without a version in its name, such as main, is the last link. */
#include "rules/chain/last.h"

#include "rules/chain/messages.h"
#include "rules/chain/names.h"

/* This many commits in a row that come from no version branch are development. */
#define DEVELOPMENT_RUN 5

GPtrArray *mb_chain_last_candidates(const MbChain *chain, const MbConfig *config, const MbRefFacts *refs)
{
    GPtrArray *candidates = g_ptr_array_new();
    const MbLink *newest = mb_chain_get_last(chain);
    bool default_is_link = mb_chain_find(chain, refs->default_branch) >= 0;
    bool list_is_whole =
        config->branches.list->len > 0 && newest && (default_is_link || !mb_number_is_set(newest->number));
    if (config->branches.last || list_is_whole)
        return candidates;
    for (unsigned i = 0; i < refs->branches->len; i++) {
        MbRef *branch = refs->branches->pdata[i];
        if (mb_chain_find(chain, branch->name) >= 0 || g_hash_table_contains(chain->aside, branch->name))
            continue;
        if (g_strcmp0(branch->name, refs->default_branch) == 0)
            g_ptr_array_insert(candidates, 0, branch);
        else if (newest && mb_name_is_trunk(branch->name))
            g_ptr_array_add(candidates, branch);
    }
    return candidates;
}

/* Returns the line that @commit merges in, or unknown. */
static MbNumber merged_line(const MbChain *chain, const MbCommit *commit, bool *automatic)
{
    if (commit->parent_count < 2)
        return (MbNumber){ 0 };
    g_auto(MbMergeNames) names = mb_merge_names_read(commit->message);
    *automatic = names.automatic;
    for (unsigned i = 0; i < chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        if (g_strcmp0(link->name, names.source) == 0 || (!names.source && mb_oid_equal(link->tip, commit->parents[1])))
            return link->number;
    }
    return names.source ? mb_name_number(names.source) : (MbNumber){ 0 };
}

static MbNumber released_at(const GPtrArray *releases, MbOid commit)
{
    for (unsigned i = 0; i < releases->len; i++) {
        const MbRelease *release = releases->pdata[i];
        if (mb_oid_equal(release->commit, commit))
            return release->number;
    }
    return (MbNumber){ 0 };
}

/* Whether its last two releases, or its only one, came as merges with next to nothing around them. A merge is a
 * release if it says so, or if it or a stamp just after it has the tag of the line that it brought. */
static bool history_is_releases(const MbChain *chain, const MbRefFacts *refs, const GPtrArray *history)
{
    static MbPattern *cache;
    const MbPattern *says_release = mb_pattern_builtin(
        &cache, "(?i)\\A(?:Merge pull request .*\\s+)?\\[?(?:release|rel)\\]?:? v?\\d", MB_PATTERN_SEARCH);
    unsigned releases = 0;
    unsigned others = 0;
    MbNumber tag = { 0 };
    for (unsigned i = 0; i < history->len && releases < 2 && others <= MB_STAMP_LIMIT; i++) {
        const MbCommit *commit = history->pdata[i];
        MbNumber here = released_at(refs->releases, commit->id);
        tag = mb_number_is_set(here) ? here : tag;
        bool automatic = false;
        MbNumber line = merged_line(chain, commit, &automatic);
        if (automatic)
            return false;
        if (commit->parent_count > 1 &&
            (mb_number_covers(line, tag) || mb_pattern_test(says_release, commit->message))) {
            if (releases == 0 && mb_number_precedes(line, mb_chain_get_last(chain)->number))
                return true; /* it has stood still since, while a newer branch was opened */
            releases++;
            others = 0;
        } else {
            others++;
        }
    }
    return releases > 0 && others <= MB_STAMP_LIMIT;
}

/* Whether its last merge made it a mere copy of one line, and the merge before that brought an older line. */
static bool history_is_copies(const MbChain *chain, const MbLastFacts *facts)
{
    MbNumber copied = { 0 };
    unsigned others = 0;
    for (unsigned i = 0; i < facts->history->len && others <= MB_STAMP_LIMIT; i++) {
        bool automatic = false;
        MbNumber line = merged_line(chain, facts->history->pdata[i], &automatic);
        if (!mb_number_is_set(line)) {
            others++;
            continue;
        }
        if (automatic || (!mb_number_is_set(copied) && !facts->copies[i]))
            return false;
        if (mb_number_precedes(line, copied))
            return true;
        copied = line;
        others = 0;
    }
    return false;
}

/* Whether the newest version branch is merged into a branch that also has development of its own. */
static bool develops_on_top(const MbChain *chain, const GPtrArray *history, bool is_ahead)
{
    unsigned run = 0;
    bool develops = is_ahead;
    bool receives = false;
    for (unsigned i = 0; i < history->len; i++) {
        bool automatic = false;
        MbNumber line = merged_line(chain, history->pdata[i], &automatic);
        receives |= mb_number_is_set(line) && mb_number_compare(line, mb_chain_get_last(chain)->number) == 0;
        run = mb_number_is_set(line) ? 0 : run + 1;
        develops |= run >= DEVELOPMENT_RUN && i < 4 * DEVELOPMENT_RUN;
    }
    return develops && receives;
}

/* Whether the newest version branch was cut from it after it last took in an older one, and so is yet to be merged
 * back. A branch that only receives releases never has a version that it did not receive. */
static bool has_just_branched(const MbChain *chain, const MbLastFacts *facts)
{
    MbNumber newest = mb_chain_get_last(chain)->number;
    MbNumber own = mb_number_parse(facts->version, ".");
    if (!mb_number_covers(newest, own) && !mb_number_precedes(newest, own))
        return false;
    bool has_forked = false;
    for (unsigned i = 0; i < facts->history->len; i++) {
        const MbCommit *commit = facts->history->pdata[i];
        bool automatic = false;
        MbNumber line = merged_line(chain, commit, &automatic);
        has_forked |= mb_oid_equal(commit->id, facts->fork);
        if (mb_number_is_set(line) && (has_forked || !mb_number_precedes(line, newest)))
            return has_forked && mb_number_precedes(line, newest);
    }
    return false;
}

/* Compares the tree's version with the newest version branch: below, above, or 0 if that tells nothing. */
static int compare_with_newest(const MbLink *newest, const MbLastFacts *facts)
{
    MbNumber own = mb_number_parse(facts->version, ".");
    MbNumber theirs = mb_number_parse(facts->newest_version, ".");
    if (!mb_number_is_set(theirs))
        theirs = newest->number;
    if (mb_number_covers(newest->number, own) &&
        mb_number_compare(mb_number_minor_line(own), mb_number_minor_line(theirs)) == 0)
        return 0; /* just cut, or just released: a patch number does not say which */
    return mb_number_precedes(own, theirs) ? -1 : mb_number_precedes(theirs, own);
}

bool mb_chain_offer_last(MbChain *chain, const MbRefFacts *refs, const MbLastFacts *facts)
{
    const char *name = facts->branch->name;
    const MbLink *newest = mb_chain_get_last(chain);
    bool is_default = g_strcmp0(name, refs->default_branch) == 0;
    int order = newest ? compare_with_newest(newest, facts) : 0;
    if (order < 0) {
        mb_chain_set_aside(chain, name,
                           "%s is no link: its version, %s, is below that of %s, so it only receives "
                           "releases; branches.last can say otherwise.",
                           name, facts->version, newest->name);
        return false;
    }
    bool has_branched = newest && has_just_branched(chain, facts);
    if (newest && order == 0 && !has_branched &&
        (history_is_releases(chain, refs, facts->history) || history_is_copies(chain, facts))) {
        mb_chain_set_aside(chain, name,
                           "%s is no link: its history is releases merged from the version branches; "
                           "branches.last can say otherwise.",
                           name);
        return false;
    }
    if (is_default) {
        mb_reasons_add(chain->reasons,
                       "%s is the last link: it is the default branch, and nothing shows that it only "
                       "receives releases.",
                       name);
    } else if (has_branched) {
        mb_reasons_add(chain->reasons, "%s is the last link: %s was cut from it, and older lines were merged into it.",
                       name, newest->name);
    } else if (newest && develops_on_top(chain, facts->history, order > 0)) {
        mb_reasons_add(chain->reasons, "%s is the last link: development goes on there, and %s is merged into it.",
                       name, newest->name);
    } else {
        mb_chain_set_aside(chain, name,
                           "%s is no link: it is not the default branch, and history does not show that the "
                           "newest version branch flows into it; branches.last can say so.",
                           name);
        return false;
    }
    mb_chain_append(chain, name, facts->branch->commit, (MbNumber){ 0 });
    return true;
}
