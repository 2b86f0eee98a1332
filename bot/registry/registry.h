/* Reads what package registries have released. Their addresses are the operator's or the user's own settings, never a
 * repository's. Answers are cached on disk and asked for again conditionally. For one thread at a time.
 *
 * A registry that is down or answers nonsense is MB_ERROR_NETWORK, and one that is not set up MB_ERROR_CONFIG: never an
 * empty list. */
#pragma once

#include "rules/versions/release.h"
#include "rules/versions/scheme.h"

typedef struct MbRegistries MbRegistries;

/* Each is a base URL; NULL takes the user's own settings. */
typedef struct {
    const char *pypi;
    const char *npm;
    const char *conda; /* a channel */
    const char *maven;
} MbRegistrySettings;

MbRegistries *mb_registries_new(const MbRegistrySettings *settings);
void mb_registries_free(MbRegistries *registries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRegistries, mb_registries_free)

/* Returns the MbPackageReleases of @package in the registry of @scheme, oldest version first. A package that the
 * registry does not know has none. */
GPtrArray *mb_registry_list_releases(MbRegistries *registries, MbScheme scheme, const char *package, GError **error);

typedef struct {
    char *name;
    char *range;
    char *extra; /* the Python extra that asks for it; NULL if it is always needed */
} MbPackageNeed;

/* Returns the MbPackageNeeds that one release declares; none where the registry cannot tell. */
GPtrArray *mb_registry_list_needs(MbRegistries *registries, MbScheme scheme, const char *package, const char *version,
                                  GError **error);
