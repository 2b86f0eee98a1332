/* A release's section takes the style of its changelog, and people's titles stay text. */
#include "rules/release/changelog.h"
#include "rules/resolve/changelog.h"
#include "rules/text.h"
#include "tests/unit/unit.h"

#define NOTES "## Fixes\n\n- Mend `a` \\* b ([#7](http://localhost/7)) by Ann\n"
#define MEND "Mend `a` \\* b ([#7](http://localhost/7)) by Ann\n"
#define FIXES "### Fixes\n\n- " MEND
#define OLD "## 1.0.0 (2025-01-01)\n\n- old\n"
#define NEW "## 1.1.0 (2025-10-08)\n\n"
#define RAPIDS "# app 1.00.00 (12 May 2025)\n\n## Bug Fixes\n* old\n\n# app 0.10.00 (5 Feb 2025)\n\n* older\n"
#define SIGNED(date) "\n -- A Maintainer <a@example.com>  " date " +0000\n"
#define STANZA "app (1.0.0-2) unstable; urgency=low\n\n  * old\n" SIGNED("Wed, 01 Jan 2025 10:00:00")
#define KEPT "## [1.0.0] - 2025-01-01\n\n### Added\n\n- old\n\n## [0.9.0] - 2024-01-01\n\n- older\n\n"

static const MbChangelogRelease release = { "1.1.0", 1759924800, NOTES };

static const struct {
    const char *path;
    const char *before;
    const char *after;
} cases[] = {
    { "CHANGELOG.md", NULL, "# Changelog\n\n" NEW FIXES },
    { "CHANGELOG.md", "\n", "# Changelog\n\n" NEW FIXES },
    { "CHANGELOG.md", "# Log\n\nAll is here.",
      "# Log\n\nAll is here.\n\n" NEW "### Fixes\n\n- Mend `a` \\* b ([#7](http://localhost/7)) by Ann" },
    { "CHANGELOG.md", "# Log\n\n" OLD, "# Log\n\n" NEW FIXES "\n" OLD },
    { "CHANGELOG.md", "## 1.2.0 (TBD)\n\n" OLD, "## 1.2.0 (TBD)\n\n" NEW FIXES "\n" OLD },
    { "CHANGELOG.md", "## 1.1.0 (2025-09-09)\n\n- ours\n\n" OLD, "## 1.1.0 (2025-09-09)\n\n- ours\n\n" OLD },
    { "CHANGELOG.md", "## 1.1.0.dev0\n\n- Told already, see #7\n\n" OLD, NEW "- Told already, see #7\n\n" OLD },
    { "CHANGELOG.md", "## 1.1 (TBD)\n\n### Added\n\n### Fixes\n\n- ours\n\n" OLD,
      NEW "### Fixes\n\n- ours\n- " MEND "\n" OLD },
    { "CHANGELOG.md", "# app 1.01.00 (Date TBD)\n\nPlease see http://localhost for the latest changes.\n\n" RAPIDS,
      "# app 1.1.0 (8 Oct 2025)\n\n## Fixes\n* " MEND "\n" RAPIDS },
    { "CHANGELOG.md", "## v0.9 - May 1st, 2024\n\n- a\n\n## v1.0 \"Otter\" - June 2nd, 2024\n\n- b\n",
      "## v0.9 - May 1st, 2024\n\n- a\n\n## v1.0 \"Otter\" - June 2nd, 2024\n\n- b\n\n## v1.1.0 - October 8th, "
      "2025\n\n" FIXES },
    { "CHANGELOG.md",
      "## [Unreleased]\n\n### Added\n\n- ours\n\n" KEPT "[Unreleased]: /v1.0.0...HEAD\n[1.0.0]: /v0.9.0...v1.0.0\n",
      "## [Unreleased]\n\n## [1.1.0] - 2025-10-08\n\n### Added\n\n- ours\n\n" FIXES "\n" KEPT
      "[Unreleased]: /v1.1.0...HEAD\n[1.1.0]: /v1.0.0...v1.1.0\n[1.0.0]: /v0.9.0...v1.0.0\n" },
    { "CHANGES.rst", "Version 1.0\n-----------\n\nReleased 2025-01-01\n\n-   old\n",
      "Version 1.1.0\n-------------\n\nReleased 2025-10-08\n\nFixes\n~~~~~\n\n-   Mend ``a`` \\* b (`#7 "
      "<http://localhost/7>`__) by Ann\n\n"
      "Version 1.0\n-----------\n\nReleased 2025-01-01\n\n-   old\n" },
    { "NEWS", "Version 1.0 (May 2025)\n * old\n",
      "Version 1.1.0 (October 2025)\nFixes:\n\n * Mend `a` * b (#7) by Ann\n\nVersion 1.0 (May 2025)\n * old\n" },
    { "debian/changelog", STANZA,
      "app (1.1.0-1) unstable; urgency=low\n\n  * Mend `a` * b (#7) by Ann\n" SIGNED(
          "Wed, 08 Oct 2025 12:00:00") "\n" STANZA },
};

TEST(a_section_takes_the_style_of_its_file_once)
{
    MbChangelogRelease later = release;
    later.time += 86400;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *once = mb_changelog_add_release(cases[i].path, cases[i].before, release);
        g_autofree char *twice = mb_changelog_add_release(cases[i].path, once, later);
        assert_string_equal(once, cases[i].after);
        assert_string_equal(twice, once);
    }
}

TEST(line_ends_and_a_byte_order_mark_stay)
{
    for (size_t i = 2; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *before = substitute(cases[i].before, "\n", "\r\n");
        g_autofree char *after = substitute(cases[i].after, "\n", "\r\n");
        g_autofree char *marked = g_strconcat(MB_CHANGELOG_BOM, before, NULL);
        g_autofree char *expected = g_strconcat(MB_CHANGELOG_BOM, after, NULL);
        g_autofree char *result = mb_changelog_add_release(cases[i].path, marked, release);
        assert_string_equal(result, expected);
    }
}

TEST(a_candidate_leaves_the_open_section_to_the_final_release)
{
    const MbChangelogRelease candidate = { "1.1.0rc1", release.time, "" };
    g_autofree char *result = mb_changelog_add_release("NEWS.md", "## Unreleased\n\n- ours\n\n" OLD, candidate);
    assert_string_equal(result, "## Unreleased\n\n- ours\n\n## 1.1.0rc1 (2025-10-08)\n\n- No notable changes.\n\n" OLD);
}

TEST(a_patch_release_merges_forward_into_a_line_that_has_released_too)
{
    const MbChangelogRelease newer = { "1.2.0", release.time, "## Features\n\n- Add c (#8) by Bo\n" };
    const MbChangelogRelease patch = { "1.1.1", release.time, "## Fixes\n\n- Mend d (#9) by Bo\n" };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *target = mb_changelog_add_release(cases[i].path, cases[i].after, newer);
        g_autofree char *source = mb_changelog_add_release(cases[i].path, cases[i].after, patch);
        g_autofree char *both = mb_changelog_add_release(cases[i].path, source, newer);
        g_autoptr(GPtrArray) hunks = mb_hunks_new();
        g_autofree char *merged = mb_changelog_merge(cases[i].path, (MbTexts){ cases[i].after, target, source }, hunks);
        assert_non_null(merged);
        assert_int_equal(mb_hunks_certainty(hunks), MB_CERTAIN);
        if (!strstr(both, "HEAD")) /* there, a link names the release before it, as its own line knew it */
            assert_string_equal(merged, both);
    }
}

TEST(a_title_stays_text)
{
    static const char *const titles[][2] = {
        { "Use `vector<int>` in snake_case & more", "Use `vector<int>` in snake_case & more" },
        { "<b>*x*</b> &amp; _y_ ![i](u)", "&lt;b>\\*x\\*&lt;/b> \\&amp; \\_y\\_ !\\[i\\](u)" },
        { "# one\ntwo", "\\# one\\\\ntwo" },
        { "1. http://localhost/`<b>` ``<i>``", "1\\. http://localhost/\\`&lt;b>\\` \\`\\`&lt;i>\\`\\`" },
        { "open `<b>", "open \\`&lt;b>" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++) {
        g_autofree char *markdown = mb_text_markdown(titles[i][0]);
        assert_string_equal(markdown, titles[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_section_takes_the_style_of_its_file_once),
        cmocka_unit_test(line_ends_and_a_byte_order_mark_stay),
        cmocka_unit_test(a_candidate_leaves_the_open_section_to_the_final_release),
        cmocka_unit_test(a_patch_release_merges_forward_into_a_line_that_has_released_too),
        cmocka_unit_test(a_title_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
