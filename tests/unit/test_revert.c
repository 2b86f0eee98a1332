/* What messages say about reverts and pull requests. */
#include "rules/revert/message.h"
#include "tests/unit/unit.h"

TEST(a_message_gives_its_title_its_number_and_whether_it_reverts)
{
    static const struct {
        const char *message;
        const char *title;
        int64_t number;
        bool is_revert;
    } cases[] = {
        { "Fix it\r\n\r\nThis may have to be reverted.\r\n", "Fix it", 0, false },
        { "Fix #3 (#12) (#15)", "Fix #3", 15, false },
        { "Reverted colours look better", "Reverted colours look better", 0, false },
        { "Revert \"Fix it (#12)\"", "Revert \"Fix it\"", 0, true },
        { "[1.2] revert: the cache (#13)", "[1.2] revert: the cache", 13, true },
        { "Reapply \"Fix it\"", "Reapply \"Fix it\"", 0, true },
        { "Undo it\n\nThis reverts commit 1a2b3c4d.", "Undo it", 0, true },
        { "Merge pull request #7 from acme/revert-button\n\nAdd a button\n", "Add a button", 7, false },
        { "Merge pull request #8 from acme/undo\n\nRevert \"Fix it\"\n", "Revert \"Fix it\"", 8, true },
        { "Merge pull request 'Revert \"It's so\"' (#9) from undo into main", "Revert \"It's so\"", 9, true },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *title = mb_message_read_title(cases[i].message);
        g_autofree char *subject = g_strndup(cases[i].message, strcspn(cases[i].message, "\r\n"));
        assert_string_equal(title, cases[i].title);
        assert_int_equal(mb_subject_read_number(subject), cases[i].number);
        assert_int_equal(mb_revert_is_revert(cases[i].message), cases[i].is_revert);
    }
}

TEST(only_a_line_of_its_own_names_a_reverted_commit)
{
    g_auto(GStrv) ids = mb_message_list_reverted("Undo\n\nThis reverts commit aaaaaaa.\r\n"
                                                 "  This reverts commit bbbbbbbb, reversing\n"
                                                 "Reverts #1 as This reverts commit ccccccc.\n");
    g_autofree char *joined = g_strjoinv(" ", ids);
    assert_string_equal(joined, "aaaaaaa bbbbbbbb");
    assert_true(mb_ids_name(ids, mb_oid_parse("aaaaaaa000000000000000000000000000000000")));
    assert_false(mb_ids_name(ids, MB_NO_OID));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_gives_its_title_its_number_and_whether_it_reverts),
        cmocka_unit_test(only_a_line_of_its_own_names_a_reverted_commit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
