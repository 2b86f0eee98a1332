/* The texts that the gate reads: commands in comments, and CODEOWNERS. */
#include "rules/gate/commands.h"
#include "rules/gate/owners.h"
#include "tests/unit/unit.h"

static void assert_commands(const char *comment, const char *expected)
{
    g_autoptr(GPtrArray) commands = mb_commands_read(comment);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < commands->len; i++) {
        const MbSaid *said = commands->pdata[i];
        g_string_append_printf(found, "%s(%s)", said->name, said->argument);
    }
    if (!g_str_equal(found->str, expected))
        fail_msg("'%s' gave '%s', not '%s'", comment, found->str, expected);
}

TEST(a_command_opens_a_line)
{
    const char *cases[][2] = {
        { "/merge", "merge()" },
        { "\xef\xbb\xbf/MERGE \r\n", "merge()" },
        { "Looks good.\r\n  /merge   squash \r\n/hold", "merge(squash)hold()" },
        { "/revert\xc2\xa0it `breaks` main", "revert(it `breaks` main)" },
        { "> Shall I?\n\n/merge", "merge()" },
        { "```\ncode\n```\n/merge", "merge()" },
        { "<!-- a\n\nb -->\n/merge", "merge()" },
        { "<details><pre>x</pre></details>\n/merge", "merge()" },
        { "Use `<pre>` and <b>it</b>\n/merge", "merge()" },
        { "```a``` is a span\n/merge", "merge()" },
        { "please /merge", "" },
        { "/merged/file.c", "" },
        { "/merge?", "" },
        { "", "" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_commands(cases[i][0], cases[i][1]);
}

TEST(quoted_words_are_no_command)
{
    const char *cases[] = {
        "> /merge",
        "> they said\n/merge",
        "- > they said\n/merge",
        "    /merge",
        "\t/merge",
        "`/merge`",
        "`a\n/merge\n`",
        "``a ` b\n/merge\n``",
        "```sh\n/merge\n```",
        "```\n\n/merge",
        "~~~\n```\n/merge\n~~~",
        "````\n```\n/merge\n````",
        "```\n``` no end\n/merge\n```",
        "```\n     ```\n/merge\n```",
        "1. ```\n   /merge\n   ```",
        "<!--\n\n/merge\n-->",
        "<PRE lang=x>\n\n/merge\n</pre>",
        "<blockquote><blockquote></blockquote>\n/merge\n</blockquote>",
        "No.\n\n-----Original Message-----\n\n/merge",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_commands(cases[i], "");
}

TEST(a_comment_gives_only_so_many_commands)
{
    g_autoptr(GString) comment = g_string_new(NULL);
    for (int i = 0; i < 1000; i++)
        g_string_append(comment, "/retest\n");
    g_autoptr(GPtrArray) commands = mb_commands_read(comment->str);
    assert_int_equal(commands->len, MB_COMMANDS_PER_COMMENT);
}

/* @paths are parted by commas. */
static void assert_owners(MbOwnersDialect dialect, const char *file, const char *paths, const char *expected)
{
    g_autoptr(MbOwners) owners = mb_owners_parse(file, dialect);
    g_auto(GStrv) names = g_strsplit(paths, ",", -1);
    const GPtrArray list = { (void **)names, g_strv_length(names) };
    g_autoptr(GPtrArray) needs = mb_owners_find(owners, &list);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < needs->len; i++) {
        g_autofree char *any = g_strjoinv("|", ((const MbOwnerNeed *)needs->pdata[i])->owners);
        g_string_append_printf(found, "%s%s", i ? " " : "", any);
    }
    if (!g_str_equal(found->str, expected))
        fail_msg("'%s' on '%s' gave '%s', not '%s'", file, paths, found->str, expected);
}

TEST(on_github_the_last_matching_line_decides)
{
    const char *cases[][3] = {
        { "* @all\n*.js @js @acme/web\n", "a/b.js", "@js|@acme/web" },
        { "* @all\n*.js @js\n", "a.js,b.c,c.js", "@js @all" },
        { "* @all\n/gen/\n", "gen/a.c", "" },
        { "\xef\xbb\xbf* @all # everyone\r\n# *.c @c\r\n", "a.c", "@all" },
        { "apps/ @a", "x/apps/y/z", "@a" },
        { "/apps/ @a", "x/apps/y", "" },
        { "docs/* @d", "docs/a.md", "@d" },
        { "docs/* @d", "docs/a/b.md", "" },
        { "**/logs @l", "a/logs/b/c", "@l" },
        { "/Docs/ @d", "docs/a", "" },
        { "**/logs/ @l", "logs/a", "@l" },
        { "./a/**/b?/long/ @l", "a/b1/long/c", "@l" },
        { "my\\ notes\\* @n", "my notes*", "@n" },
        { "/my\\ docs/\tdocs@example.com", "my docs/a", "docs@example.com" },
        { "/{{name}}/ @t", "{{name}}/a", "@t" },
        { "* @all\r\n\\\r\n", "a/\r", "@all" },
        { "/c#/ @sharp", "c#/a", "@sharp" },
        { "* @all\n!a.c @x\n[a-z].c @x\n*.c nobody\n", "a.c", "@all" },
        { "*.c @One\n*.h @one\n", "a.c,a.h", "@One" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_owners(MB_OWNERS_GITHUB, cases[i][0], cases[i][1], cases[i][2]);
}

TEST(on_gitea_every_matching_expression_counts)
{
    const char *cases[][3] = {
        { ".* @all\nsrc/.*\\\\.c @c @acme/core\n", "src/x/a.c", "@c|@acme/core @all" },
        { "src/.*\\\\.c @c", "src/basic", "" },
        { "src/ @s", "src/x/a.c", "" },
        { "!docs/.* @code", "docs/a,a.c", "@code" },
        { "!docs/.* @code", "docs/a", "" },
        { "( @broken\n.* ann# a comment\r\n", "a", "@ann" },
        { "(a+)+b|(a+)+c @costly", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", "@costly" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_owners(MB_OWNERS_GITEA, cases[i][0], cases[i][1], cases[i][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_opens_a_line),
        cmocka_unit_test(quoted_words_are_no_command),
        cmocka_unit_test(a_comment_gives_only_so_many_commands),
        cmocka_unit_test(on_github_the_last_matching_line_decides),
        cmocka_unit_test(on_gitea_every_matching_expression_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
