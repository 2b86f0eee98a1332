/* Which version and tag come next, and their record. */
#include "rules/release/publish.h"
#include "tests/unit/unit.h"

static GPtrArray *tags_of(const char *names)
{
    GPtrArray *tags = mb_refs_new();
    g_auto(GStrv) words = g_strsplit(names, " ", 0);
    for (char **word = words; *word; word++)
        mb_refs_add(tags, *word, MB_NO_OID);
    return tags;
}

TEST(the_version_follows_the_tree_and_the_tag_the_past_ones)
{
    static const struct {
        const char *line, *declared, *wanted, *template, *tags;
        const char *expected; /* the version, the tag, and whether it is the newest; or words of the error */
    } cases[] = {
        { "1.2", "1.2.0-SNAPSHOT", NULL, NULL, "", "1.2.0 v1.2.0 newest" },
        { "1.2", "1.2.0.dev0", NULL, NULL, "1.1.0", "1.2.0 1.2.0 newest" },
        { "1.2", "1.2.0rc2", NULL, NULL, "v1.1.0 v1.2.0rc2 v1.3.0a0", "1.2.0 v1.2.0 newest" },
        { "1.2", "1.2.0", NULL, NULL, "v1.2.0 v1.2.9 v1.3.0", "1.2.10 v1.2.10 older" },
        { "1.2", "1.2", NULL, NULL, "v1.2", "1.2.1 v1.2.1 newest" },
        { "1.3", "1.3.0", NULL, NULL, "v1.2 v1.2.1", "1.3.0 v1.3 newest" },
        { "1.x", "1.3.0-dev", NULL, NULL, "release-1.2.4", "1.3.0 release-1.3.0 newest" },
        { "25.12", "25.12.00", NULL, NULL, "v25.08.00 v25.12.00", "25.12.01 v25.12.01 newest" },
        { "26.2", "26.2.0", NULL, NULL, "v25.08.00", "26.2.0 v26.02.00 newest" },
        { "1.2", "1.2.0-SNAPSHOT", NULL, NULL, "app-1.1.0.Final", "1.2.0 app-1.2.0.Final newest" },
        { "1.2", "1.2.0", NULL, NULL, "lib-1.2.0 cli-3.0.0", "1.2.0 v1.2.0 newest" },
        { "1.2", "1.2.0", NULL, "app@{version}-lts", "app@1.2.0-lts", "1.2.1 app@1.2.1-lts newest" },
        { "1.2", NULL, NULL, NULL, "v1.1.3", "1.2.0 v1.2.0 newest" },
        { "1.2", "1.2.x-dev", NULL, NULL, "v1.2.3", "1.2.4 v1.2.4 newest" },
        { "25.12", "25.12.00", "v25.12.0rc1", NULL, "v25.08.00", "25.12.00rc1 v25.12.00rc1 older" },
        { "1.2", "1.2.0", "1.2.0-beta.1", NULL, "", "1.2.0-beta.1 v1.2.0-beta.1 older" },
        { "1.2", "1.2.0", "1.2.0", NULL, "1.2 v1.3.0", "1.2.0 1.2 older" },
        { "1.2", "1.2.0", "1.2.0.post1", NULL, "v1.2.0", "1.2.0.post1 v1.2.0.post1 newest" },
        { "1.2", "1.2.3", "1.2.1", NULL, "v1.2.3", "comes before v1.2.3" },
        { "1.2", "1.2.3", "1.2.3rc1", NULL, "v1.2.3", "comes before v1.2.3" },
        { "1.2", "1.2.3", "1.2.3rc1", NULL, "v1.2.3 v1.2.3rc1", "1.2.3rc1 v1.2.3rc1 older" },
        { "1.2", "1.1.0", NULL, NULL, "", "of another line" },
        { "1.2", "1.2.0", "1.3.0", NULL, "", "no version of" },
        { "1.2", "1.2.0", "1.2.0\n", NULL, "", "is no version" },
        { "1.2", "1.2.0", "", NULL, "", "is no version" },
        { NULL, NULL, NULL, NULL, "v1.0.0", "name it" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) tags = tags_of(cases[i].tags);
        g_auto(MbTagStyle) style = mb_tag_style_find(cases[i].template, tags);
        const MbEditionFacts facts = { "b", mb_number_parse(cases[i].line, "."), cases[i].declared, cases[i].wanted };
        g_autoptr(GError) error = NULL;
        g_autoptr(MbEdition) edition = mb_edition_choose(facts, &style, &error);
        g_autofree char *found = edition ? g_strjoin(" ", edition->version, edition->tag,
                                                     mb_edition_is_newest(edition, &style) ? "newest" : "older", NULL)
                                         : g_strdup(error->message);
        if (edition || !strstr(found, cases[i].expected))
            assert_string_equal(found, cases[i].expected);
    }
}

TEST(a_record_is_read_back_for_its_own_branch_and_keeps_causes_as_text)
{
    g_autoptr(MbEdition) edition = mb_edition_new("1.2.0", "v1.2.0", "release/1.2");
    mb_edition_add_forced(edition, "fixes #3 [skip ci]\nMergebot-Forced: more");
    mb_edition_add_forced(edition, "fixes #3 [skip ci]\nMergebot-Forced: more");
    g_autofree char *message = mb_edition_write(edition);
    g_autofree char *squashed = substitute(message, "\n", "\r\n  ");
    g_autoptr(MbEdition) read = mb_edition_read(squashed, "release/1.2");

    assert_null(strstr(message, "#3"));
    assert_null(strstr(message, "[skip ci]"));
    assert_null(mb_edition_read(message, "release/1.3"));
    assert_string_equal(read->tag, "v1.2.0");
    assert_int_equal(read->forced->len, 1);

    g_autofree char *once = mb_edition_describe(read, "Notes\n");
    g_autofree char *twice = mb_edition_describe(read, once);
    assert_true(g_str_has_prefix(once, "Notes\n\nPublished with `--force`:\n\n- "));
    assert_string_equal(once, twice);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_version_follows_the_tree_and_the_tag_the_past_ones),
        cmocka_unit_test(a_record_is_read_back_for_its_own_branch_and_keeps_causes_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
