/* The gate's decisions: whom a request covers, and what a pull request lacks. */
#include "rules/gate/consent.h"
#include "rules/gate/verdict.h"
#include "tests/unit/unit.h"

static GPtrArray *words(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, " ", -1);
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    for (char **part = parts; *part; part++)
        g_ptr_array_add(list, g_strdup(*part));
    return list;
}

static MbOid oid(const char *name)
{
    MbOid id = MB_NO_OID;
    g_strlcpy(id.hex, name, sizeof id.hex);
    return id;
}

static void assert_says(const char *what, const char *text, const char *expected)
{
    if (*expected ? !text || !strstr(text, expected) : text && *text)
        fail_msg("'%s' gave '%s', not '%s'", what, text ? text : "", expected);
}

static void assert_lacks(const char *what, GPtrArray *lacks, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < lacks->len; i++)
        g_string_append(text, lacks->pdata[i]);
    assert_says(what, text->str, expected);
}

/* Each is ORDER:ACTOR:COMMIT; the actor "retarget" changes the base. */
static GPtrArray *read_deeds(const char *text)
{
    g_autoptr(GPtrArray) items = words(text);
    GPtrArray *deeds = mb_deeds_new();
    for (guint i = 0; i < items->len; i++) {
        g_auto(GStrv) parts = g_strsplit(items->pdata[i], ":", 3);
        const MbDeed deed = { .kind = g_str_equal(parts[1], "retarget") ? MB_DEED_RETARGET : MB_DEED_PUSH,
                              .order = g_ascii_strtoll(parts[0], NULL, 10),
                              .actor = g_strdup(parts[1]),
                              .commit = oid(parts[2]) };
        g_ptr_array_add(deeds, g_memdup2(&deed, sizeof deed));
    }
    return deeds;
}

TEST(a_request_made_at_5_covers_only_a_head_that_was_seen)
{
    static const struct {
        const char *deeds, *head, *accepted, *flaw;
        int64_t sighted;
    } cases[] = {
        { "4:stranger:a", "a", "", "", 0 },
        { "5:stranger:a", "a", "", "in the same second", 0 },
        { "4:stranger:a 6:writer:b", "b", "", "pushed after it", 0 },
        { "4:stranger:a 6:writer:b", "b", "a", "", 0 },
        { "4:stranger:a 6:stranger:b 7:writer:c", "c", "a", "`stranger` pushed", 0 },
        { "4:stranger:a 6:stranger:b 7:stranger:a", "a", "a", "`stranger` pushed", 0 },
        { "4:stranger:a 6:bot:update", "update", "", "", 0 },
        { "4:stranger:a 6:bot:b", "b", "a", "`bot` pushed", 0 },
        { "4:stranger:a", "b", "a", "does not say who", 0 },
        { "4:stranger:a", "b", "", "does not say when", 0 },
        { "3:retarget: 4:stranger:a", "a", "", "", 0 },
        { "4:stranger:a 5:retarget:", "a", "a", "base branch", 0 },
        { "", "a", "a", "", 0 },
        { "", "a", "", "", 4 },
        { "", "a", "", "does not say when", 5 },
        { "", "b", "", "does not say when", 4 },
        { "6:stranger:", "a", "", "pushed after it", 4 },
    };
    g_autoptr(GPtrArray) writers = words("Writer");
    g_autoptr(GPtrArray) updates = words("update");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) deeds = read_deeds(cases[i].deeds);
        const MbSighting sighting = { oid(cases[i].sighted ? "a" : ""), cases[i].sighted };
        const MbConsentFacts facts = { oid(cases[i].head), "main", deeds, writers, updates, sighting };
        g_autofree char *flaw = mb_consent_find_flaw(&(MbWish){ .order = 5, .head = oid(cases[i].accepted) }, &facts);
        assert_says(cases[i].deeds, flaw, cases[i].flaw);
    }
}

/* Each is AUTHOR:STANCE:COMMIT, and is given at the time of its place, from 1. */
static GPtrArray *read_reviews(const char *text)
{
    static const char stances[] = {
        [MB_REVIEW_APPROVES] = '+', [MB_REVIEW_OBJECTS] = '-', [MB_REVIEW_DISMISSED] = 'x', 0
    };
    g_autoptr(GPtrArray) items = words(text);
    GPtrArray *reviews = mb_reviews_new();
    for (guint i = 0; i < items->len; i++) {
        g_auto(GStrv) parts = g_strsplit(items->pdata[i], ":", 3);
        const MbReview review = { g_strdup(parts[0]), (MbStance)strcspn(stances, parts[1]), oid(parts[2]), i + 1 };
        g_ptr_array_add(reviews, g_memdup2(&review, sizeof review));
    }
    return reviews;
}

TEST(each_writers_last_word_counts_if_it_is_on_this_head)
{
    static const struct {
        const char *reviews, *lacks;
        int64_t retargeted;
    } cases[] = {
        { "a:+:head b:+:updated", "", 0 },
        { "a:+:head a:+:head", "1 more approval", 0 },
        { "author:+:head reader:+:head", "2 more approvals", 0 },
        { "a:+:head b:+:old", "stale: `b`", 0 },
        { "a:+:head b:+:", "stale: `b`", 0 },
        { "a:+:head b:+:head", "stale: `a`", 1 },
        { "a:+:head b:+:head b:x:head", "1 more approval", 0 },
        { "c:-:old a:+:head b:+:head", "requested by `c`", 0 },
        { "a:-:head a:+:head b:+:head reader:-:head", "", 0 },
    };
    g_autoptr(GPtrArray) writers = words("a b c author");
    g_autoptr(GPtrArray) current = words("head updated");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) reviews = read_reviews(cases[i].reviews);
        g_autoptr(GPtrArray) lacks = words("");
        const MbReviewFacts facts = { "Author", reviews, writers, current, cases[i].retargeted, 2 };
        g_ptr_array_unref(mb_verdict_on_reviews(&facts, lacks));
        assert_lacks(cases[i].reviews, lacks, cases[i].lacks);
    }
}

/* Each is NAME:OUTCOME. */
static GHashTable *read_checks(const char *text)
{
    g_autoptr(GPtrArray) items = words(text);
    GHashTable *checks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < items->len; i++) {
        g_auto(GStrv) parts = g_strsplit(items->pdata[i], ":", 2);
        g_hash_table_insert(checks, g_strdup(parts[0]), GINT_TO_POINTER(mb_ci_weigh(MB_CI_NONE, parts[1])));
    }
    return checks;
}

TEST(no_verdict_from_the_tests_is_not_green)
{
    const char *cases[][4] = {
        /* the head's, the required, the base's, what it lacks */
        { "", "", "", "none has passed" },
        { "test:skipped", "", "", "none has passed" },
        { "test:success deploy:skipped", "", "test:success deploy:success", "" },
        { "licence:success", "", "test:success", "run on the base: `test`" },
        { "licence:success", "", "test:pending", "run on the base: `test`" },
        { "licence:success", "", "test:failure", "run on the base: `test`" },
        { "test:success", "", "test:failure deploy:success", "" },
        { "test:success lint:failure docs:cancelled", "", "", "failed: `lint`.Checks that have yet to pass: `docs`" },
        { "test:success gpu:skipped", "Test gpu", "", "yet to pass: `gpu`." },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GHashTable) checks = read_checks(cases[i][0]);
        g_autoptr(GPtrArray) required = words(cases[i][1]);
        g_autoptr(GHashTable) usual = read_checks(cases[i][2]);
        g_autoptr(GPtrArray) lacks = words("");
        mb_verdict_on_checks(&(MbCheckFacts){ checks, required, usual }, lacks);
        assert_lacks(cases[i][0], lacks, cases[i][3]);
    }
}

TEST(the_method_follows_the_repository_but_a_forward_is_merged)
{
    static const struct {
        const char *subject, *lacks;
        MbMethod asked, expected;
        bool is_forward;
        unsigned rules, banned;
    } cases[] = {
        { "Fix it", "", .expected = MB_METHOD_MERGE },
        { "Fix it (#12)", "", .expected = MB_METHOD_SQUASH },
        { "Fix it (#12)", "", MB_METHOD_REBASE, MB_METHOD_REBASE, .is_forward = false },
        { "Fix it (#12)", "", .expected = MB_METHOD_MERGE, .banned = MB_METHOD_BIT(MB_METHOD_SQUASH) },
        { "Fix it", "", .expected = MB_METHOD_SQUASH, .rules = MB_RULE_LINEAR_HISTORY },
        { "Fix it", "`rebase` is not allowed", MB_METHOD_REBASE, MB_METHOD_REBASE, .rules = MB_RULE_SIGNATURES },
        { "Fix it (#12)", "", MB_METHOD_SQUASH, MB_METHOD_MERGE, .is_forward = true },
        { "Fix it", "needs one", .expected = MB_METHOD_MERGE, .is_forward = true,
          .rules = MB_RULE_MERGE_QUEUE | MB_RULE_NO_MERGE_METHOD },
    };
    const MbMethods all = { .allowed = MB_METHOD_BIT(MB_METHOD_MERGE) | MB_METHOD_BIT(MB_METHOD_SQUASH) |
                                       MB_METHOD_BIT(MB_METHOD_REBASE) };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        MbCommit commit = { .parent_count = 1, .subject = (char *)cases[i].subject };
        g_autoptr(GPtrArray) history = g_ptr_array_new();
        g_ptr_array_add(history, &commit);
        g_autoptr(GPtrArray) lacks = words("");
        const MbProtection rules = { .rules = cases[i].rules, .banned_methods = cases[i].banned };
        const MbMethodFacts facts = { cases[i].asked, cases[i].is_forward, all, &rules, history };
        assert_int_equal(mb_verdict_on_method(&facts, lacks), cases[i].expected);
        assert_lacks(cases[i].subject, lacks, cases[i].lacks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_made_at_5_covers_only_a_head_that_was_seen),
        cmocka_unit_test(each_writers_last_word_counts_if_it_is_on_this_head),
        cmocka_unit_test(no_verdict_from_the_tests_is_not_green),
        cmocka_unit_test(the_method_follows_the_repository_but_a_forward_is_merged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
