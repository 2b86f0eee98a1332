/* Where a registry is, and the credentials that go with it. */
#pragma once

#include "rules/error.h"

typedef struct {
    char *url;           /* without credentials or a last slash */
    char *origin;        /* all that a message may show: some registries carry a token in the path */
    char *authorization; /* the whole header, or NULL */
} MbSource;

/* Credentials come from @url, else from netrc. Fails with MB_ERROR_CONFIG and a message that does not repeat @url. */
MbSource *mb_source_new(const char *url, GError **error);
void mb_source_free(MbSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbSource, mb_source_free)

/* Returns @reference made absolute against @base, without credentials or a fragment; NULL unless it is http(s). */
char *mb_source_resolve(const char *base, const char *reference);

/* Each takes @url, or the user's own settings if that is NULL. They fail with MB_ERROR_CONFIG. */
MbSource *mb_source_find_python(const char *url, const char *package, GError **error);
MbSource *mb_source_find_npm(const char *url, const char *package, GError **error);
MbSource *mb_source_find_conda(const char *url, const char *package, GError **error);
MbSource *mb_source_find_maven(const char *url, const char *package, GError **error);
