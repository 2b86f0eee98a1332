/* Keeps a ban out of one manifest's text. */
#pragma once

#include "rules/manifests/manifest.h"
#include "rules/resolve/hunk.h"

/* Whether @ban speaks of @dependency. */
bool mb_ban_names(const MbBan *ban, const MbDependency *dependency, GHashTable *aliases);

/* Whether @name, of no known ecosystem, is the package of @ban. */
bool mb_ban_is_of(const MbBan *ban, const char *name, GHashTable *aliases);

/* Whether the range of @dependency admits none of the ban's releases. */
bool mb_ban_is_kept_out(const MbBan *ban, const MbDependency *dependency);

/* Returns @text with @range for the one dependency that starts at byte @start. Fails as mb_manifest_edit does. */
char *mb_manifest_set_range(const char *path, const char *text, size_t start, const char *range, GError **error);

/* Levels the three versions of a manifest, in which the sides may have pinned or lifted @bans, so that pins are no
 * longer a difference. Returns base, target and source; or NULL if pins are not what they differ in. A pin that either
 * side has added holds in all three, and one that the target has lifted stays lifted there. */
GStrv mb_bans_level(const GPtrArray *bans, GHashTable *aliases, const char *path, MbTexts texts);
