/* What a package's releases mean for the rules. Each list holds MbPackageReleases, oldest version first. */
#pragma once

#include "rules/compat/rule.h"
#include "rules/versions/release.h"

/* Whether an installer would take it unasked: it is neither yanked nor a prerelease. */
bool mb_release_is_offered(MbScheme scheme, const MbPackageRelease *release);

/* Lends the newest version that is offered, or NULL. */
const char *mb_releases_get_newest(MbScheme scheme, const GPtrArray *releases);

/* Whether newer releases can ease @rule: it is a tested ceiling, or a block with one range and no end. */
bool mb_rule_invites_probes(const MbPinRule *rule);

/* Returns what such a @rule comes to if @version proves good: a block on the releases before it, or a higher ceiling.
 * Returns NULL without an error if there is nothing to try: the rule admits it, or it is the one that was blocked. */
MbPinRule *mb_rule_ease(const MbPinRule *rule, MbScheme scheme, const GPtrArray *releases, const char *version,
                        GError **error);

/* Whether the cooldown @rule keeps @release out at the time @now. One of unknown age is not young. */
bool mb_release_is_young(const MbPinRule *rule, const MbPackageRelease *release, int64_t now);

typedef bool MbReleaseFilter(const MbPackageRelease *release, void *data);

/* If @version is yanked, lends the offered one that @accepts to pin instead: the next in its series (1.2.4 for 1.2.3),
 * else the one before it, else the next at all. Otherwise NULL. */
const char *mb_releases_replace_yanked(MbScheme scheme, const GPtrArray *releases, const char *version,
                                       MbReleaseFilter *accepts, void *data);

/* Whether a dependency that needs @range leaves nothing to install under @ban, whose package has @releases. */
bool mb_ban_starves(const MbBan *ban, MbScheme scheme, const char *range, const GPtrArray *releases);

/* Whether the requirement in @text whose range begins at @start asks for the Python @extra. */
bool mb_requirement_asks_for(const char *text, size_t start, const char *extra);
