/* Versions, ranges and requirements, against the answers of each ecosystem's own library in tests/versions. */
#include <jansson.h>

#include "rules/versions/pep508.h"
#include "rules/versions/scheme.h"
#include "tests/unit/unit.h"

static json_t *read_table(const char *name)
{
    g_autofree char *path = g_strdup_printf("tests/versions/%s.jsonl", name);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        fail_msg("cannot read %s; run this from the top of the source tree", path);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    json_t *rows = json_array();
    for (char **line = lines; *line; line++)
        assert_int_equal(json_array_append_new(rows, json_loads(*line, 0, NULL)), 0);
    assert_true(json_array_size(rows) > 0);
    return rows;
}

static const char *field(const json_t *row, const char *key)
{
    return json_string_value(json_object_get(row, key));
}

/* Each of these returns the row as we would have written it. */
static json_t *answer_order(MbScheme scheme, const char *a, const char *b)
{
    int order = mb_version_compare(scheme, a, b);
    assert_int_equal(mb_version_compare(scheme, b, a), -order);
    return json_pack("{s:s, s:s, s:i}", "a", a, "b", b, "order", order);
}

static json_t *answer_match(MbScheme scheme, const char *range, const char *version)
{
    g_autoptr(GError) error = NULL;
    bool matches = false;
    bool is_valid = mb_range_matches(scheme, range, version, &matches, &error);
    assert_true(is_valid == (error == NULL));
    return json_pack("{s:s, s:s, s:b}", "range", range, "version", version, is_valid ? "match" : "error",
                     matches || !is_valid);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static json_t *sorted_set(GStrv texts)
{
    qsort(texts, g_strv_length(texts), sizeof *texts, compare_texts);
    json_t *set = json_array();
    for (size_t i = 0; texts[i]; i++)
        if (i == 0 || !g_str_equal(texts[i], texts[i - 1]))
            json_array_append_new(set, json_string(texts[i]));
    return set;
}

static json_t *answer_requirement(const char *line)
{
    g_autoptr(MbRequirement) found = mb_requirement_parse(line, NULL);
    if (!found)
        return json_pack("{s:s, s:b}", "line", line, "error", true);
    return json_pack("{s:s, s:s, s:o, s:o, s:s?, s:s?}", "line", line, "name", found->name, "extras",
                     sorted_set(found->extras), "specifiers", sorted_set(found->specifiers), "marker", found->marker,
                     "url", found->url);
}

static json_t *answer(MbScheme scheme, const json_t *row)
{
    if (field(row, "line"))
        return answer_requirement(field(row, "line"));
    if (field(row, "range"))
        return answer_match(scheme, field(row, "range"), field(row, "version"));
    return answer_order(scheme, field(row, "a"), field(row, "b"));
}

TEST(every_row_of_the_tables_agrees)
{
    static const struct {
        const char *name;
        MbScheme scheme;
    } tables[] = {
        { "pep440", MB_SCHEME_PEP440 }, { "pep508", MB_SCHEME_PEP440 }, { "conda", MB_SCHEME_CONDA },
        { "semver", MB_SCHEME_SEMVER }, { "maven", MB_SCHEME_MAVEN },
    };
    int disagreements = 0;
    for (size_t t = 0; t < G_N_ELEMENTS(tables); t++) {
        json_t *rows = read_table(tables[t].name);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            json_t *ours = answer(tables[t].scheme, json_array_get(rows, i));
            if (!json_equal(ours, json_array_get(rows, i))) {
                g_autofree char *text = json_dumps(ours, 0);
                print_error("%s.jsonl:%zu: we say %s\n", tables[t].name, i + 1, text);
                disagreements++;
            }
            json_decref(ours);
        }
        json_decref(rows);
    }
    assert_int_equal(disagreements, 0);
}

TEST(a_requirement_says_where_its_range_stands)
{
    static const char *const cases[][2] = {
        { "a", "a{}" },
        { " a [x, y] ; os_name=='nt'", " a [x, y]{} ; os_name=='nt'" },
        { "a >= 1 , <2 ;os_name=='nt'", "a {>= 1 , <2} ;os_name=='nt'" },
        { "a ( >=1 )", "a ( {>=1} )" },
        { "a()", "a({})" },
        { "a>=1,", "a{>=1}," },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MbRequirement) requirement = mb_requirement_parse(cases[i][0], NULL);
        assert_non_null(requirement);
        g_autoptr(GString) marked = g_string_new(cases[i][0]);
        g_string_insert_c(marked, (gssize)requirement->range_end, '}');
        g_string_insert_c(marked, (gssize)requirement->range_start, '{');
        assert_string_equal(marked->str, cases[i][1]);
    }
}

TEST(numbers_may_have_any_length)
{
    const char *less = "1.0.0-99999999999999999999999999999998";
    const char *more = "1.0.0-99999999999999999999999999999999";
    for (MbScheme scheme = MB_SCHEME_PEP440; scheme <= MB_SCHEME_MAVEN; scheme++)
        assert_int_equal(mb_version_compare(scheme, less, more), -1);
    assert_true(mb_version_is_valid(MB_SCHEME_SEMVER, "9007199254740991.0.0"));
    assert_false(mb_version_is_valid(MB_SCHEME_SEMVER, "9007199254740992.0.0"));
}

TEST(each_scheme_knows_its_prereleases)
{
    static const struct {
        MbScheme scheme;
        const char *early;
        const char *released;
    } cases[] = {
        { MB_SCHEME_PEP440, "1.0a", "1.0.post1" },          { MB_SCHEME_PEP440, "1.0.post1.dev0", "1.0+dev" },
        { MB_SCHEME_CONDA, "25.10.00a123", "2025a" },       { MB_SCHEME_CONDA, "1.0.DEV", "1.0.post1+rc1" },
        { MB_SCHEME_SEMVER, "1.0.0-0", "1.0.0+a-b" },       { MB_SCHEME_MAVEN, "1.0-M1", "1.0.Final" },
        { MB_SCHEME_MAVEN, "1.0-jre-SNAPSHOT", "1.0-jre" }, { MB_SCHEME_MAVEN, "4.0-preview2", "4.0.SP1" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(mb_version_is_prerelease(cases[i].scheme, cases[i].early));
        assert_false(mb_version_is_prerelease(cases[i].scheme, cases[i].released));
    }
}

TEST(conda_reads_groups_globs_patterns_and_build_strings)
{
    static const char *const cases[][3] = {
        /* the range, a version in it, one outside */
        { "(1.*|3.*),>=1.5", "3.0", "1.4" }, { "1.*.3", "1.2.3", "1.2.4" },    { "^1\\.(2|3)$", "1.3", "1.4" },
        { "=1.2=py_0", "1.2.0", "1.2.1" },   { ">= 1.2 *_cpu", "1.3", "1.1" }, { "<1.1.1a", "1.1.1_", "1.1.1" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        bool matches = false;
        assert_true(mb_range_matches(MB_SCHEME_CONDA, cases[i][0], cases[i][1], &matches, NULL) && matches);
        assert_true(mb_range_matches(MB_SCHEME_CONDA, cases[i][0], cases[i][2], &matches, NULL) && !matches);
    }
}

TEST(input_past_a_limit_is_refused)
{
    for (size_t depth = 64; depth <= 65; depth++) {
        g_autofree char *opening = g_strnfill(depth, '(');
        g_autofree char *closing = g_strnfill(depth, ')');
        g_autofree char *range = g_strconcat(opening, "1", closing, NULL);
        g_autofree char *line = g_strconcat("a;", opening, "os_name=='nt'", closing, NULL);
        g_autoptr(MbRequirement) requirement = mb_requirement_parse(line, NULL);
        bool matches = false;
        assert_int_equal(mb_range_matches(MB_SCHEME_CONDA, range, "1", &matches, NULL), depth == 64);
        assert_int_equal(requirement != NULL, depth == 64);
    }
    g_autofree char *digits = g_strnfill(8193, '1');
    assert_null(mb_requirement_parse(digits, NULL));
    digits[1025] = '\0';
    assert_false(mb_version_is_valid(MB_SCHEME_PEP440, digits));
    assert_true(mb_version_is_valid(MB_SCHEME_PEP440, digits + 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_of_the_tables_agrees),
        cmocka_unit_test(a_requirement_says_where_its_range_stands),
        cmocka_unit_test(numbers_may_have_any_length),
        cmocka_unit_test(each_scheme_knows_its_prereleases),
        cmocka_unit_test(conda_reads_groups_globs_patterns_and_build_strings),
        cmocka_unit_test(input_past_a_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
