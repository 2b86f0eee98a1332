/* Reads and edits manifests of every format. Edits splice bytes, and the result is read again before it is returned. */
#pragma once

#include "rules/manifests/format.h"

/* Whether some format claims @path, and it is neither vendored code nor a fixture. */
bool mb_manifest_has_name(const char *path);

/* Returns the MbDependencies of @text, in order. Fails with MB_ERROR_CONFIG. */
GPtrArray *mb_manifest_read(const char *path, const char *text, GError **error);

/* The line, from 1, on which @dependency stands in @text. */
unsigned mb_dependency_line(const MbDependency *dependency, const char *text);

/* Returns the new range for a dependency, or NULL to leave it. */
typedef char *MbRangeEditor(const MbDependency *dependency, void *data);

/* Returns @text with the ranges that @edit changes. It is asked about every dependency, those with an obstacle too, but
 * must leave those. Fails with MB_ERROR_CONFIG if @text cannot be read, or the result would not read as intended. */
char *mb_manifest_edit(const char *path, const char *text, MbRangeEditor *edit, void *data, GError **error);

/* Whether two names are one package: by its ecosystem's spelling rules, the names that we know (`cupy`, `cupy-cuda12x`;
 * `torch`, `pytorch`), or the user's @aliases, a table from a name to a GPtrArray of its other names (may be NULL). */
bool mb_package_is(const char *package, const MbDependency *dependency, GHashTable *aliases);

/* For a package that no manifest names. Each returns the new text: with an entry for @package at @range or, for a NULL
 * @range, without the one that was added so. Adding and then removing gives back the original bytes. */
char *mb_constraints_set(const char *text, const char *package, const char *range);
char *mb_overrides_set(const char *package_json, const char *package, const char *range, GError **error);

/* Lends the command that refreshes the lock file at @path, or NULL if it is none. It knows pip-compile's output by
 * @text, which may be NULL to go by the name alone. */
const char *mb_lock_get_command(const char *path, const char *text);

/* Returns the versions of @package that a lock file holds. */
GPtrArray *mb_lock_find_versions(const char *path, const char *text, const char *package, GHashTable *aliases);

/* Whether changing the manifest at @manifest makes the lock file at @path stale. */
bool mb_lock_follows(const char *path, const char *manifest);
