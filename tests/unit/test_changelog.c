/* Changelogs merge by release section. */
#include "rules/resolve/changelog.h"
#include "tests/unit/unit.h"

#include <string.h>

typedef struct {
    const char *claim;
    MbTexts texts;
    const char *result;
} Case;

#define OLD "## 1.0 (2025-01-01)\n\n- old\n"
#define OPEN "## [Unreleased]\n\n"
#define SEE "Please see https://example.com/tags for the latest changes to this development branch.\n\n"
#define SIGNED(day) "\n -- A Maintainer <a@example.com>  " day " Jan 2025 10:00:00 +0000\n"
#define STANZA(version, entries, day) "app (" version ") unstable; urgency=low\n\n" entries SIGNED(day)
#define DRAFT(entries, day) "app (1.1-1) UNRELEASED; urgency=low\n\n" entries SIGNED(day)
#define RST(title, entry) "=====\n" title "\n=====\n\nFixes\n~~~~~\n\n* " entry "\n"
#define FENCE "```\n## 9.9\n```\n"

static const Case certain[] = {
    { "a finished section replaces its placeholder",
      { "## 1.1 (TBD)\n\n" SEE OLD, "## 1.2 (TBD)\n\n" SEE "## 1.1 (TBD)\n\n" SEE OLD,
        "## 1.1 (2 May)\n\n- a\n\n" OLD },
      "## 1.2 (TBD)\n\n" SEE "## 1.1 (2 May)\n\n- a\n\n" OLD },
    { "the target took the placeholder for its own",
      { "## 1.1 (TBD)\n\n" SEE OLD, "## 1.2 (TBD)\n\n" SEE OLD, "## 1.1 (2 May)\n\n- a\n\n" OLD },
      "## 1.2 (TBD)\n\n" SEE "## 1.1 (2 May)\n\n- a\n\n" OLD },
    { "the source renumbered its release",
      { "## 1.1 (TBD)\n\n" OLD, "## 25.8 (TBD)\n\n## 1.1 (TBD)\n\n" OLD, "## 25.6 (TBD)\n\n" OLD },
      "## 25.8 (TBD)\n\n## 25.6 (TBD)\n\n" OLD },
    { "both hold the finished section",
      { "## 1.1 (TBD)\n\n" OLD, "## 1.2 (TBD)\n\n## 1.1\n\n- a\n\n" OLD, "## 1.1\n\n- a\n\n" OLD },
      "## 1.2 (TBD)\n\n## 1.1\n\n- a\n\n" OLD },
    { "new sections go by number, a candidate before its release",
      { OLD, "## 1.10\n\n- d\n\n## 1.9rc1\n\n- b\n\n" OLD, "## 1.9\n\n- c\n\n## 1.0.1\n\n- a\n\n" OLD },
      "## 1.10\n\n- d\n\n## 1.9\n\n- c\n\n## 1.9rc1\n\n- b\n\n## 1.0.1\n\n- a\n\n" OLD },
    { "a file that grows at its end stays in that order",
      { "# 0.9\n- x\n\n# 1.0\n- y\n", "# 0.9\n- x\n\n# 1.0\n- y\n\n# 1.1\n- t\n",
        "# 0.9\n- x\n\n# 1.0\n- y\n\n# 1.0.1\n- s\n" },
      "# 0.9\n- x\n\n# 1.0\n- y\n\n# 1.0.1\n- s\n\n# 1.1\n- t\n" },
    { "entries meet by subsection, each once",
      { OPEN OLD, OPEN "### Added\n\n- t\n\n### Fixed\n\n- both\n- u\n\n" OLD,
        OPEN "### Fixed\n\n- s\n  more\n- both\n\n" OLD },
      OPEN "### Added\n\n- t\n\n### Fixed\n\n- both\n- u\n- s\n  more\n\n" OLD },
    { "what the source released leaves Unreleased, and the links follow",
      { OPEN "### Fixed\n\n- a\n\n" OLD "\n[Unreleased]: /1.0...HEAD\n[1.0]: /1.0\n",
        OPEN "### Fixed\n\n- a\n- t\n\n" OLD "\n[Unreleased]: /1.0...HEAD\n[1.0]: /1.0\n",
        OPEN "## [1.1]\n\n### Fixed\n\n- a\n\n" OLD "\n[Unreleased]: /1.1...HEAD\n[1.1]: /1.1\n[1.0]: /1.0\n" },
      OPEN "### Fixed\n\n- t\n\n## [1.1]\n\n### Fixed\n\n- a\n\n" OLD
           "\n[Unreleased]: /1.1...HEAD\n[1.1]: /1.1\n[1.0]: /1.0\n" },
    { "the source's release took the Unreleased heading with it",
      { OPEN "- a\n\n" OLD, OPEN "- a\n- t\n\n" OLD, "## 1.1\n\n- a\n\n" OLD },
      OPEN "- t\n\n## 1.1\n\n- a\n\n" OLD },
    { "filler gives way to entries",
      { OPEN "- Nothing yet.\n\n" OLD, OPEN "- t\n\n" OLD, OPEN "- s\n\n" OLD },
      OPEN "- t\n- s\n\n" OLD },
    { "the preamble merges",
      { "# Log\n\nOne.\n\nTwo.\n\n" OLD, "# Log\n\nOne!\n\nTwo.\n\n## 1.1\n\n- t\n\n" OLD,
        "# Log\n\nOne.\n\nTwo!\n\n" OLD },
      "# Log\n\nOne!\n\nTwo!\n\n## 1.1\n\n- t\n\n" OLD },
    { "a heading in a fence is none",
      { OLD, "## 1.1\n\n- t\n\n" OLD, "## 1.0.1\n\n" FENCE "\n" OLD },
      "## 1.1\n\n- t\n\n## 1.0.1\n\n" FENCE "\n" OLD },
    { "a subheading that names a version is no release",
      { OLD, "## 2.0\n\n### Coming from 0.9\n\n- t\n\n" OLD, "## 1.1\n\n- s\n\n" OLD },
      "## 2.0\n\n### Coming from 0.9\n\n- t\n\n## 1.1\n\n- s\n\n" OLD },
    { "nor is one in another script",
      { "## 2.0\n\n- a\n\n" OLD, "## 2.0\n\n- a\n\n### 升级到 0.9\n\n- t\n\n" OLD,
        "## 2.0\n\n- a\n\n### 修复\n\n- s\n\n" OLD },
      "## 2.0\n\n- a\n\n### 升级到 0.9\n\n- t\n\n### 修复\n\n- s\n\n" OLD },
    { "a table's row in another script is an entry",
      { OPEN "| 一 |\n\n" OLD, OPEN "| 一 |\n| 二 |\n\n" OLD, OPEN "| 一 |\n| 三 |\n\n" OLD },
      OPEN "| 一 |\n| 二 |\n| 三 |\n\n" OLD },
    { "setext, in Latin-1",
      { "v1.0\n----\n* \xe9\n", "v1.1\n----\n* \xe8\n\nv1.0\n----\n* \xe9\n",
        "v1.0.1\n------\n* s\n\nv1.0\n----\n* \xe9\n" },
      "v1.1\n----\n* \xe8\n\nv1.0.1\n------\n* s\n\nv1.0\n----\n* \xe9\n" },
    { "reStructuredText",
      { RST("1.0", "a"), RST("1.1", "t") "\n" RST("1.0", "a"), RST("1.0.1", "s") "\n" RST("1.0", "a") },
      RST("1.1", "t") "\n" RST("1.0.1", "s") "\n" RST("1.0", "a") },
    { "plain text",
      { "Version 1.0\n\ta\n", "Version 1.1 (May 2025)\n\tt\n\nVersion 1.0\n\ta\n",
        "Version 1.0.1:\n\ts\n\nVersion 1.0\n\ta\n" },
      "Version 1.1 (May 2025)\n\tt\n\nVersion 1.0.1:\n\ts\n\nVersion 1.0\n\ta\n" },
    { "debian/changelog, with a stock phrase",
      { STANZA("1.0-1", "  * New release.\n", "01"),
        STANZA("1.1-1", "  * New release.\n", "02") "\n" STANZA("1.0-1", "  * New release.\n", "01"),
        STANZA("1.0.1-1", "  * New release.\n", "03") "\n" STANZA("1.0-1", "  * New release.\n", "01") },
      STANZA("1.1-1", "  * New release.\n", "02") "\n" STANZA("1.0.1-1", "  * New release.\n",
                                                              "03") "\n" STANZA("1.0-1", "  * New release.\n", "01") },
};

static const Case likely[] = {
    { "the target has released what the source still adds to",
      { OPEN "- a\n\n" OLD, OPEN "## 2.0\n\n- a\n\n" OLD, OPEN "- a\n- s\n\n" OLD },
      OPEN "- s\n\n## 2.0\n\n- a\n\n" OLD },
    { "the target has dated what the source still adds to",
      { "## 1.1\n- a\n", "## 1.1 (2 May)\n- a\n", "## 1.1\n- a\n- s\n" },
      "## 1.1 (2 May)\n- a\n- s\n" },
    { "the target has put a heading over what the source still adds to",
      { "- a\n\n" OLD, "## 2.0\n- a\n\n" OLD, "- a\n- s\n\n" OLD },
      "- s\n\n## 2.0\n- a\n\n" OLD },
    { "both released the same entry",
      { OPEN "Fixed a.\n\n" OLD, "## 2.0\n\nFixed a.\n\n" OLD, "## 1.1\n\nFixed a.\n\n" OLD },
      "## 2.0\n\nFixed a.\n\n## 1.1\n\nFixed a.\n\n" OLD },
    { "entries follow a renumbered release",
      { "## 1.1 (TBD)\n- a\n", "## 1.1 (TBD)\n- a\n- t\n", "## 2.0 (TBD)\n- a\n" },
      "## 2.0 (TBD)\n- a\n- t\n" },
    { "two dates for one release",
      { "## 1.1 (TBD)\n- a\n", "## 1.1 (1 May)\n- a\n", "## 1.1 (2 May)\n- a\n" },
      "## 1.1 (2 May)\n- a\n" },
    { "two accounts of one release",
      { OLD, "## 1.1\n- Fix a\n\n" OLD, "## 1.1\n- Fixed a\n\n" OLD },
      "## 1.1\n- Fix a\n- Fixed a\n\n" OLD },
    { "the later stamp",
      { "Made 2025-01-01\n\n" OLD, "Made 2025-02-01\n\n" OLD, "Made 2025-03-01\n\n" OLD },
      "Made 2025-03-01\n\n" OLD },
    { "both moved the Unreleased link",
      { OLD "\n[Unreleased]: /1.0\n", OLD "\n[Unreleased]: /2.0\n[2.0]: /b\n",
        OLD "\n[Unreleased]: /1.1\n[1.1]: /a\n" },
      OLD "\n[Unreleased]: /2.0\n[2.0]: /b\n[1.1]: /a\n" },
    { "both signed a Debian draft",
      { DRAFT("  * a\n", "01"), DRAFT("  * a\n  * t\n", "02"), DRAFT("  * a\n  * s\n", "03") },
      DRAFT("  * a\n  * t\n  * s\n", "02") },
};

static const Case beyond[] = {
    { "no releases", { "a\n", "b\n", "c\n" }, NULL },
    { "both reworded an entry", { "## 1.0\n- a\n", "## 1.0\n- t\n", "## 1.0\n- s\n" }, NULL },
    { "a changed section was removed", { "## 1.1\n- a\n" OLD, "## 1.1\n- a\n", "## 1.1\n- a\n" OLD "- s\n" }, NULL },
    { "the orders disagree", { "## 1.1\n- a\n" OLD, OLD "## 1.1\n- a\n", "## 1.1\n- a\n- s\n" OLD }, NULL },
};

/* The ways in which people save a file. */
typedef enum {
    AS_IT_IS,
    CRLF_AND_BOM,
    NO_FINAL_NEWLINE,
    FORM_COUNT
} Form;

static char *saved_as(Form form, const char *text)
{
    if (!text)
        return NULL;
    GString *saved = g_string_new(text);
    if (form == CRLF_AND_BOM) {
        g_string_replace(saved, "\n", "\r\n", 0);
        g_string_prepend(saved, "\xef\xbb\xbf");
    } else if (form == NO_FINAL_NEWLINE) {
        g_string_truncate(saved, saved->len - 1);
    }
    return g_string_free(saved, false);
}

static void check(const Case *cases, size_t count, MbCertainty certainty)
{
    for (size_t i = 0; i < count; i++)
        for (Form form = 0; form < FORM_COUNT; form++) {
            g_autofree char *base = saved_as(form, cases[i].texts.base);
            g_autofree char *target = saved_as(form, cases[i].texts.target);
            g_autofree char *source = saved_as(form, cases[i].texts.source);
            g_autofree char *expected = saved_as(form, cases[i].result);
            g_autoptr(GPtrArray) hunks = mb_hunks_new();
            g_autofree char *result = mb_changelog_merge("NEWS", (MbTexts){ base, target, source }, hunks);
            MbCertainty got = hunks->len ? mb_hunks_certainty(hunks) : MB_UNSETTLED;
            if (g_strcmp0(result, expected) != 0 || got != certainty)
                fail_msg("%s (form %d): certainty %d, result:\n%s", cases[i].claim, form, got,
                         result ? result : "none");
        }
}

TEST(these_are_certain)
{
    check(certain, G_N_ELEMENTS(certain), MB_CERTAIN);
}

TEST(these_are_likely)
{
    check(likely, G_N_ELEMENTS(likely), MB_LIKELY);
}

TEST(these_are_left_to_other_rules)
{
    check(beyond, G_N_ELEMENTS(beyond), MB_UNSETTLED);
}

TEST(a_hunk_shows_its_section_and_line)
{
    g_autoptr(GPtrArray) hunks = mb_hunks_new();
    g_autofree char *result = mb_changelog_merge("NEWS", certain[0].texts, hunks);
    assert_string_equal(result, certain[0].result);
    assert_int_equal(hunks->len, 1);
    const MbHunk *hunk = hunks->pdata[0];
    assert_int_equal(hunk->line, 5);
    assert_string_equal(hunk->result, "## 1.1 (2 May)\n\n- a\n");
    assert_true(g_str_has_prefix(hunk->target, "## 1.1 (TBD)\n"));
}

/* Returns @text with a few lines removed or put in. New entries are named after @side. */
static char *mutate(GRand *random, const char *text, char side)
{
    static const char *const lines[] = { "",          "## 1.1 (TBD)", "## 1.1", "## 2.0",    "## [Unreleased]",
                                         "### Fixed", "### Added",    "- both", "  more",    "Prose",
                                         "TBD",       "[1.1]: /a",    "-----",  " -- signed" };
    g_auto(GStrv) old = g_strsplit(text, "\n", -1);
    GString *mutant = g_string_new(NULL);
    for (guint i = 0; old[i + 1]; i++) {
        int choice = g_rand_int_range(random, 0, 20);
        if (choice == 0)
            g_string_append_printf(mutant, "%s\n", lines[g_rand_int_range(random, 0, G_N_ELEMENTS(lines))]);
        if (choice == 1 || choice == 2)
            g_string_append_printf(mutant, "- %c%u.\n", side, i);
        if (choice != 3)
            g_string_append_printf(mutant, "%s\n", old[i]);
    }
    return g_string_free(mutant, false);
}

/* Returns the release ("1.1") whose heading is the last before @entry in @text; "" if there is none. */
static char *release_of(const char *text, const char *entry)
{
    g_autofree char *lines = g_strconcat("\n", text, NULL);
    const char *heading = g_strrstr_len(lines, strstr(lines, entry) - lines, "\n## ");
    return heading ? g_strndup(heading + 4, 3) : g_strdup("");
}

static void assert_new_entries_stay(const char *side, const char *result)
{
    g_auto(GStrv) lines = g_strsplit(side, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_str_has_suffix(*line, "."))
            continue;
        assert_non_null(strstr(result, *line));
        assert_ptr_equal(strstr(result, *line), g_strrstr(result, *line));
        g_autofree char *before = release_of(side, *line);
        g_autofree char *after = release_of(result, *line);
        assert_string_equal(before, after);
    }
}

TEST(a_certain_merge_has_each_new_entry_once_and_under_its_release)
{
    const char *base = "# Log\n\n" OPEN "### Fixed\n- a\n- b\n\n## 1.1 (TBD)\n\n" OLD;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int certain_merges = 0;
    for (int round = 0; round < 1000; round++) {
        g_autofree char *target = mutate(random, base, 't');
        g_autofree char *source = mutate(random, base, 's');
        g_autoptr(GPtrArray) hunks = mb_hunks_new();
        g_autofree char *result = mb_changelog_merge("NEWS", (MbTexts){ base, target, source }, hunks);
        if (!result || mb_hunks_certainty(hunks) != MB_CERTAIN)
            continue;
        certain_merges++;
        assert_new_entries_stay(target, result);
        assert_new_entries_stay(source, result);
    }
    assert_true(certain_merges > 250);
}

TEST(a_changelog_is_known_by_its_name)
{
    static const char *const changelogs[] = { "CHANGELOG.md",     "docs/changes.rst", "NEWS",
                                              "History.txt",      "debian/changelog", "RELEASE_NOTES.md",
                                              "CHANGELOG-1.2.md", "ChangeLog" };
    static const char *const others[] = { "changelog.py",  "src/history.c", "changelog.yml",
                                          "news/index.md", "exchanges.md",  "scripts/generate-changelog" };
    for (size_t i = 0; i < G_N_ELEMENTS(changelogs); i++)
        assert_true(mb_changelog_has_name(changelogs[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_false(mb_changelog_has_name(others[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(these_are_certain),
        cmocka_unit_test(these_are_likely),
        cmocka_unit_test(these_are_left_to_other_rules),
        cmocka_unit_test(a_hunk_shows_its_section_and_line),
        cmocka_unit_test(a_certain_merge_has_each_new_entry_once_and_under_its_release),
        cmocka_unit_test(a_changelog_is_known_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
