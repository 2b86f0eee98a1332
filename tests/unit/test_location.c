/* Which addresses belong to a forge, and so get its token. */
#include "rules/location.h"
#include "tests/unit/unit.h"

TEST(only_the_forges_own_addresses_have_a_name_on_it)
{
    static const struct {
        const char *url;
        const char *site;
        const char *name;
    } cases[] = {
        { "https://github.com/acme/app", MB_GITHUB_SITE, "acme/app" },
        { "https://user:secret@GitHub.com/acme/app.git/", MB_GITHUB_SITE, "acme/app" },
        { "git@github.com:acme/app.js.git", MB_GITHUB_SITE, "acme/app.js" },
        { "ssh://git@ssh.github.com:443/acme/app.git", MB_GITHUB_SITE, "acme/app" },
        { "https://github.com.example.com/acme/app", MB_GITHUB_SITE, "" },
        { "https://github.com@example.com/acme/app", MB_GITHUB_SITE, "" },
        { "https://github.com/acme/..", MB_GITHUB_SITE, "" },
        { "/srv/github.com/acme/app", MB_GITHUB_SITE, "" },
        { "https://example.com:443/git/acme/app", "https://example.com/git", "acme/app" },
        { "https://example.com/gitlab/app", "https://example.com/git", "" },
        { "https://example.com:8443/acme/app", "https://example.com", "" },
        { "ssh://git@example.com:2222/acme/app", "https://example.com/git", "acme/app" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = mb_location_name_on_site(cases[i].url, cases[i].site);
        assert_string_equal(name ? name : "", cases[i].name);
    }
}

TEST(a_site_is_a_plain_web_address)
{
    g_autofree char *site = mb_location_parse_site("HTTPS://example.com/api/v3/", NULL);
    assert_string_equal(site, "https://example.com");
    assert_null(mb_location_parse_site("example.com", NULL));
    assert_null(mb_location_parse_site("https://token@example.com", NULL));
}

TEST(credentials_are_dropped_whatever_they_hold)
{
    g_autofree char *shown = mb_location_without_secret("https://me:p@ss/word@example.com/a.git");
    assert_string_equal(shown, "https://example.com/a.git");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_forges_own_addresses_have_a_name_on_it),
        cmocka_unit_test(a_site_is_a_plain_web_address),
        cmocka_unit_test(credentials_are_dropped_whatever_they_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
