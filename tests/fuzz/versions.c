/* Fuzzes versions, ranges, bans and requirements. An input has four lines: a ban, a range and two versions. */
#include "rules/versions/ban.h"
#include "rules/versions/pep508.h"
#include "tests/fuzz/fuzz.h"

static void check_order(MbScheme scheme, const char *a, const char *b)
{
    if (!mb_version_is_valid(scheme, a) || !mb_version_is_valid(scheme, b))
        return;
    g_assert_cmpint(mb_version_compare(scheme, a, a), ==, 0);
    g_assert_cmpint(mb_version_compare(scheme, a, b), ==, -mb_version_compare(scheme, b, a));
    mb_version_is_prerelease(scheme, a);
}

static void check_match(MbScheme scheme, const char *range, const char *version)
{
    g_autoptr(GError) error = NULL;
    bool matches = false;
    bool is_valid = mb_range_matches(scheme, range, version, &matches, &error);
    g_assert_true(is_valid == (error == NULL));
}

static void check_pin(const MbBan *ban, MbDialect dialect, const char *range, const char *version)
{
    mb_ban_covers(ban, mb_dialect_get_scheme(dialect), version);
    mb_ban_overlaps(ban, dialect, range);
    g_free(mb_range_exact_version(dialect, range));
    g_free(mb_ban_lift(ban, dialect, range));

    g_autofree char *pinned = mb_ban_exclude(ban, dialect, range, NULL);
    if (!pinned)
        return;
    g_autofree char *again = mb_ban_exclude(ban, dialect, pinned, NULL);
    g_assert_cmpstr(again, ==, pinned);
    g_autofree char *lifted = mb_ban_lift(ban, dialect, pinned);
    g_free(mb_range_restore_cap(dialect, lifted, range));
}

/* The tidied text is what goes into the configuration, to be read again. */
static void check_ban(const MbBan *ban)
{
    g_autoptr(MbBan) again = mb_ban_parse(ban->text, NULL);
    g_assert_cmpstr(again ? again->text : NULL, ==, ban->text);
}

static void check_requirement(const char *text)
{
    g_autoptr(MbRequirement) requirement = mb_requirement_parse(text, NULL);
    g_assert_true(!requirement ||
                  (requirement->range_start <= requirement->range_end && requirement->range_end <= strlen(text)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(GStrv) lines = fuzz_fields(data, size, "\n", 4);
    if (!lines)
        return 0;
    const char *range = lines[1];
    const char *version = lines[2];
    for (MbScheme scheme = MB_SCHEME_PEP440; scheme <= MB_SCHEME_MAVEN; scheme++) {
        check_order(scheme, version, lines[3]);
        check_match(scheme, range, version);
    }
    check_requirement(lines[0]);

    g_autoptr(MbBan) ban = mb_ban_parse(lines[0], NULL);
    if (!ban)
        return 0;
    check_ban(ban);
    for (MbDialect dialect = MB_DIALECT_PEP440; dialect <= MB_DIALECT_MAVEN; dialect++)
        if (mb_ban_applies(ban, dialect))
            check_pin(ban, dialect, range, version);
    return 0;
}
