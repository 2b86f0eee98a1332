/* The line that comes next, its branch's name, and the record of a cut. */
#include "rules/chain/names.h"
#include "rules/release/cut.h"
#include "rules/release/next.h"
#include "tests/unit/unit.h"

TEST(the_next_branch_follows_the_rhythm_and_the_spelling)
{
    static const struct {
        const char *examples; /* the newest branch first */
        const char *next;
    } cases[] = {
        { "branch-25.10 branch-25.08", "branch-25.12" },
        { "branch-25.12 branch-25.10", "branch-26.02" },
        { "branch-25.10 25.10.00", "branch-25.12" },
        { "branch-25.12 25.12.00", "branch-26.02" },
        { "release/25.12 release/25.10 release/25.8", "release/26.2" },
        { "release/25.12 v25.11.0 v25.09.1 v25.10.0", "release/26.01" },
        { "release/25.08 v25.04.0 v25.02.0 v24.12.0", "release/25.10" },
        { "release/24.10 release/24.04 release/23.10", "release/25.04" },
        { "branch-21.06 branch-0.19 branch-0.18", "branch-21.08" },
        { "stable/2025.2 stable/2025.1 stable/2024.2 stable/2024.1", "stable/2026.1" },
        { "stable/2025.1 stable/2024.2 stable/2024.1", "stable/2025.2" },
        { "release/2025.12 release/2025.11", "release/2026.1" },
        { "release/1.9", "release/1.10" },
        { "release/1.12 release/1.11", "release/1.13" },
        { "release/21.12 release/21.11 release/21.10", "release/21.13" },
        { "release/2.0 release/1.7", "release/2.1" },
        { "release/2.0 release/1.0", "release/3.0" },
        { "release/1.6 release/1.4 release/1.2", "release/1.8" },
        { "release/1.6 release/1.4 release/1.3", "release/1.7" },
        { "release/1.2 v9.0.0", "release/1.3" },
        { "maintenance/1.2.x", "maintenance/1.3.x" },
        { "release/v1.2.3", "release/v1.3.0" },
        { "7-1-stable 7-0-stable", "7-2-stable" },
        { "REL_16_STABLE", "REL_17_STABLE" },
        { "2.x 1.x", "3.x" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) words = g_strsplit(cases[i].examples, " ", -1);
        g_autoptr(GPtrArray) examples = g_ptr_array_new();
        for (char **word = words; *word; word++)
            g_ptr_array_add(examples, *word);
        MbNumber number = mb_name_number(words[0]);
        MbNumber next = mb_line_next(mb_line_of(number, mb_line_depth(number)), examples);
        g_autofree char *name = mb_line_name(words[0], number, next, examples);
        assert_string_equal(name, cases[i].next);
    }
}

TEST(a_mistyped_version_is_told_from_a_bold_one)
{
    static const struct {
        const char *current;
        const char *wanted;
        bool is_slip;
    } cases[] = {
        { "25.08", "26.13", true },    { "25.08", "62.02", true }, { "25.08", "26", true }, { "25.08", "27.01", false },
        { "25.08", "2026.02", false }, { "25.08", "26.0", false }, { "1.4", "15", true },   { "1.4", "2", false },
        { "1.4", "15.0", false },      { "21.3", "21.13", false }, { "16", "20", false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) examples = g_ptr_array_new();
        g_ptr_array_add(examples, (char *)cases[i].current);
        MbNumber current = mb_number_parse(cases[i].current, ".");
        assert_int_equal(mb_line_is_slip(current, mb_number_parse(cases[i].wanted, "."), examples), cases[i].is_slip);
    }
}

TEST(a_cut_is_known_by_its_trailer_or_its_title)
{
    static const struct {
        const char *message;
        const char *version;
    } cases[] = {
        { "Open it\n\nRelease-Only: true\nMergebot-Cut: release/1.1 opens 1.2.0-SNAPSHOT\n", "1.2.0-SNAPSHOT" },
        { "Open it\r\n\r\nMergebot-Cut: release/1.1 opens 2.0\r\n", "2.0" },
        { "Move on to 1.2.0 after the cut of release/1.1 (#7)", "1.2.0" },
        { "Merge pull request #7\n\nMove on to 1.2.0 after the cut of release/1.1", "1.2.0" },
        { "Move on to 1.1.0 with the new release/1.1 (#7)", "1.1.0" },
        { "Mergebot-Cut: release/1.10 opens 1.11.0\n", "none" },
        { "Mergebot-Cut: release/1.1 opens $(version)\n", "none" },
        { "Revert \"Move on to 1.2.0 after the cut of release/1.1\"", "none" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *version = mb_cut_read_record(cases[i].message, "release/1.1");
        assert_string_equal(version ? version : "none", cases[i].version);
    }
}

TEST(an_alpha_tag_is_written_like_the_last_one)
{
    static const struct {
        const char *version;
        const char *tags;
        const char *tag;
    } cases[] = {
        { "26.02.00", "", "v26.02.00a" },
        { "1.3.0-SNAPSHOT", "v1.2.0", "v1.3.0a" },
        { "1.3.0.dev0", "", "v1.3.0a" },
        { "1.3.0", "v1.1.0a 1.2.0-alpha.0 1.2.0-alpha.4", "1.3.0-alpha.0" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) names = g_strsplit(cases[i].tags, " ", -1);
        g_autoptr(GPtrArray) tags = mb_refs_new();
        for (char **name = names; *name; name++)
            mb_refs_add(tags, *name, MB_NO_OID);
        g_autofree char *tag = mb_cut_alpha_tag(cases[i].version, tags);
        assert_string_equal(tag, cases[i].tag);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_next_branch_follows_the_rhythm_and_the_spelling),
        cmocka_unit_test(a_mistyped_version_is_told_from_a_bold_one),
        cmocka_unit_test(a_cut_is_known_by_its_trailer_or_its_title),
        cmocka_unit_test(an_alpha_tag_is_written_like_the_last_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
