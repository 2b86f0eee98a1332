/* The rules of release.rewrite: a project's own words for where its version stands. */
#pragma once

#include "rules/schema.h"

/* Returns an empty array of rules, which mb_rewrites_read fills. */
GPtrArray *mb_rewrites_new(void);
MbSchemaReader mb_rewrites_read;

/* Whether any of @rules is for the file at @path. */
bool mb_rewrites_cover(const GPtrArray *rules, const char *path);

/* Returns @text with each of the @rules for @path applied in turn, for the new @version. A rule that names the branch
 * is passed over if @branch is NULL. Fails with MB_ERROR_CONFIG. */
char *mb_rewrites_apply(const GPtrArray *rules, const char *path, const char *text, const char *version,
                        const char *branch, GError **error);
