/* Decides what a pull request still lacks before it may be merged, and by which method. */
#include "rules/gate/verdict.h"

#include "rules/chain/chain.h"
#include "rules/marker.h"
#include "rules/text.h"

enum {
    NAMES_SHOWN = 10
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorted, so that the same facts give the same words. */
static char *list_names(GPtrArray *names)
{
    g_ptr_array_sort(names, compare_names);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, NAMES_SHOWN); i++) {
        g_autofree char *name = mb_text_code(names->pdata[i]);
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", name);
    }
    if (names->len > NAMES_SHOWN)
        g_string_append_printf(list, " and %u more", names->len - NAMES_SHOWN);
    return g_string_free(list, false);
}

static void add_list(GPtrArray *lacks, const char *lead, GPtrArray *names)
{
    g_autofree char *list = list_names(names);
    if (names->len > 0)
        mb_reasons_add(lacks, "%s %s.", lead, list);
}

GPtrArray *mb_verdict_on_reviews(const MbReviewFacts *facts, GPtrArray *lacks)
{
    GPtrArray *approvers = g_ptr_array_new();
    g_autoptr(GPtrArray) heard = g_ptr_array_new();
    g_autoptr(GPtrArray) objectors = g_ptr_array_new();
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    for (guint i = facts->reviews->len; i > 0; i--) {
        const MbReview *review = facts->reviews->pdata[i - 1];
        if (mb_names_find(heard, review->author) || !mb_names_find(facts->writers, review->author) ||
            g_ascii_strcasecmp(review->author, facts->author) == 0)
            continue;
        g_ptr_array_add(heard, review->author);
        bool is_current = mb_names_find(facts->current, review->commit.hex) && review->time > facts->retargeted;
        if (review->stance == MB_REVIEW_OBJECTS)
            g_ptr_array_add(objectors, review->author);
        else if (review->stance == MB_REVIEW_APPROVES)
            g_ptr_array_add(is_current ? approvers : stale, review->author);
    }
    add_list(lacks, "The changes requested by", objectors);
    if (approvers->len < facts->needed) {
        unsigned missing = facts->needed - approvers->len;
        g_autofree char *names = list_names(stale);
        mb_reasons_add(lacks, "%u more approval%s from people with write access.%s%s%s", missing,
                       missing > 1 ? "s" : "", *names ? " Given for an earlier commit or base, and so stale: " : "",
                       names, *names ? "." : "");
    }
    return approvers;
}

void mb_verdict_on_owners(const GPtrArray *needs, const GPtrArray *approving, GPtrArray *lacks)
{
    for (guint i = 0; i < needs->len; i++) {
        const MbOwnerNeed *need = needs->pdata[i];
        g_autoptr(GPtrArray) owners = g_ptr_array_new();
        bool is_met = false;
        bool has_account = false;
        for (char **owner = need->owners; *owner; owner++) {
            g_ptr_array_add(owners, *owner);
            is_met |= mb_names_find(approving, *owner) != NULL;
            has_account |= **owner == '@';
        }
        if (is_met)
            continue;
        g_autofree char *path = mb_text_code(need->path);
        g_autofree char *names = list_names(owners);
        mb_reasons_add(lacks, "An approval from a code owner of %s: %s.%s", path, names,
                       has_account ? "" : " A mail address cannot be matched to a review; name the account.");
    }
}

static bool has_passed(GHashTable *checks, const char *wanted)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, checks);
    for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);)
        if (GPOINTER_TO_INT(value) == MB_CI_GREEN && g_ascii_strcasecmp(name, wanted) == 0)
            return true;
    return false;
}

/* Returns the names, borrowed, of those @checks that stand at @state. */
static GPtrArray *pick_checks(GHashTable *checks, MbCi state)
{
    GPtrArray *names = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, checks);
    for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);)
        if (GPOINTER_TO_INT(value) == (int)state)
            g_ptr_array_add(names, name);
    return names;
}

/* A licence bot answers before the tests have even started. The base's own may be running still, or red. */
static void expect_usual_check(const MbCheckFacts *facts, GPtrArray *lacks)
{
    g_autoptr(GPtrArray) usual = pick_checks(facts->usual, MB_CI_GREEN);
    g_ptr_array_extend_and_steal(usual, pick_checks(facts->usual, MB_CI_PENDING));
    g_ptr_array_extend_and_steal(usual, pick_checks(facts->usual, MB_CI_RED));
    for (guint i = 0; i < usual->len; i++)
        if (has_passed(facts->checks, usual->pdata[i]))
            return;
    add_list(lacks, "As `gate.checks` names none, one of the checks that run on the base:", usual);
}

void mb_verdict_on_checks(const MbCheckFacts *facts, GPtrArray *lacks)
{
    g_autoptr(GPtrArray) failed = pick_checks(facts->checks, MB_CI_RED);
    g_autoptr(GPtrArray) pending = pick_checks(facts->checks, MB_CI_PENDING);
    for (guint i = 0; i < facts->required->len; i++) {
        char *name = facts->required->pdata[i];
        if (!has_passed(facts->checks, name) && !mb_names_find(failed, name) && !mb_names_find(pending, name))
            g_ptr_array_add(pending, name);
    }
    add_list(lacks, "Checks that have failed:", failed);
    add_list(lacks, "Checks that have yet to pass:", pending);
    if (failed->len > 0 || pending->len > 0)
        return;
    if (mb_ci_sum(facts->checks, NULL) != MB_CI_GREEN)
        mb_reasons_add(lacks, "A check: none has passed yet.");
    else if (facts->usual)
        expect_usual_check(facts, lacks);
}

/* Forward merges say nothing of how people's pull requests are merged, and a rebase leaves no trace. */
static MbMethod read_habit(const GPtrArray *history)
{
    static MbPattern *merged;
    static MbPattern *squashed;
    int squashes = 0;
    int merges = 0;
    for (guint i = 0; i < history->len; i++) {
        const MbCommit *commit = history->pdata[i];
        if (commit->parent_count == 1)
            squashes += mb_pattern_search(&squashed, "\\(#\\d+\\)$", commit->subject);
        else if (!mb_seal_is_present(commit->message))
            merges += mb_pattern_search(
                &merged, "^Merge pull request (?!#\\d+ from [^/]+/(mergebot/|branch-|release/))", commit->subject);
    }
    if (squashes == merges)
        return MB_METHOD_AUTO;
    return squashes > merges ? MB_METHOD_SQUASH : MB_METHOD_MERGE;
}

MbMethod mb_verdict_on_method(const MbMethodFacts *facts, GPtrArray *lacks)
{
    unsigned rules = facts->rules->rules;
    unsigned allowed = facts->settings.allowed & ~facts->rules->banned_methods;
    if (rules & (MB_RULE_LINEAR_HISTORY | MB_RULE_NO_MERGE_METHOD))
        allowed &= ~MB_METHOD_BIT(MB_METHOD_MERGE);
    if (rules & MB_RULE_SIGNATURES) /* the forge does not sign what it rebases */
        allowed &= ~MB_METHOD_BIT(MB_METHOD_REBASE);

    if (facts->is_forward) {
        if (!(allowed & MB_METHOD_BIT(MB_METHOD_MERGE)))
            mb_reasons_add(lacks, "Merge commits to be allowed here: a forward merge needs one.");
        return MB_METHOD_MERGE;
    }
    if (rules & MB_RULE_MERGE_QUEUE) /* it has a method of its own */
        return MB_METHOD_AUTO;
    if (facts->asked != MB_METHOD_AUTO) {
        if (!(allowed & MB_METHOD_BIT(facts->asked)))
            mb_reasons_add(lacks, "Another merge method: `%s` is not allowed here.", mb_method_get_name(facts->asked));
        return facts->asked;
    }
    const MbMethod choices[] = { read_habit(facts->history), facts->settings.preferred, MB_METHOD_MERGE,
                                 MB_METHOD_SQUASH, MB_METHOD_REBASE };
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (allowed & MB_METHOD_BIT(choices[i]))
            return choices[i];
    mb_reasons_add(lacks, "A merge method that both the repository's settings and the branch's rules allow.");
    return MB_METHOD_AUTO;
}
