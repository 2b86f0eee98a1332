/* `mergebot match`. */
#include <stdio.h>

#include "bot/cli/output.h"
#include "rules/text.h"
#include "rules/versions/scheme.h"

static const struct {
    const char *name;
    MbScheme scheme;
} schemes[] = {
    { "pep440", MB_SCHEME_PEP440 }, { "conda", MB_SCHEME_CONDA }, { "semver", MB_SCHEME_SEMVER },
    { "npm", MB_SCHEME_SEMVER },    { "maven", MB_SCHEME_MAVEN },
};

static bool find_scheme(const char *name, MbScheme *scheme, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        if (g_ascii_strcasecmp(schemes[i].name, name) == 0) {
            *scheme = schemes[i].scheme;
            return true;
        }
    }
    return mb_fail(error, MB_ERROR_CONFIG, "there is no scheme '%s'; use pep440, conda, semver or maven", name);
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    const char *range = invocation->arguments[1];
    const char *version = invocation->arguments[2];
    MbScheme scheme = MB_SCHEME_PEP440;
    bool matches = false;
    if (!find_scheme(invocation->arguments[0], &scheme, error) ||
        !mb_range_matches(scheme, range, version, &matches, error))
        return MB_EXIT_USAGE;

    json_object_set_new(invocation->output, "match", json_boolean(matches));
    if (!invocation->json) {
        g_autofree char *verdict =
            g_strdup_printf("%s %s '%s'", version, matches ? "matches" : "does not match", range);
        g_autofree char *line = mb_text_line(verdict);
        puts(line);
    }
    return matches ? MB_EXIT_DONE : MB_EXIT_NEEDS_PERSON;
}

const MbCommand mb_command_match = {
    .name = "match",
    .arguments = "SCHEME RANGE VERSION",
    .least_arguments = 3,
    .most_arguments = 3,
    .summary = "Say whether a range admits a version: exit 0 if it does, 1 if not",
    .examples = "  mergebot match pep440 '>=1.2,<2' 2.0rc1\n"
                "  mergebot match conda '>=1.2,<2.0a0' 1.9\n"
                "  mergebot match semver '^1.2.0 || 3.x' 3.1.0\n"
                "  mergebot match maven '[1,2)' 2-SNAPSHOT",
    .run = run,
};
