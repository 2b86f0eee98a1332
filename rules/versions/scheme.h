/* Versions and ranges, each by its own ecosystem's rules. */
#pragma once

#include "rules/error.h"

typedef enum {
    MB_SCHEME_PEP440,
    MB_SCHEME_CONDA,
    MB_SCHEME_SEMVER,
    MB_SCHEME_MAVEN,
} MbScheme;

bool mb_version_is_valid(MbScheme scheme, const char *version);

/* Both must be valid. */
int mb_version_compare(MbScheme scheme, const char *a, const char *b);
bool mb_version_is_prerelease(MbScheme scheme, const char *version);

/* Fails with MB_ERROR_CONFIG if either is not valid. An empty range matches every version but a pre-release of npm. */
bool mb_range_matches(MbScheme scheme, const char *range, const char *version, bool *matches, GError **error);
