/* The project's own version on each side of a merge: its spellings, and the evidence for where it stands.
 *
 * A number that equals the source's is not yet the project's version: a dependency may have it too. The evidence is
 * what the target did with the name in front of it. Where the target took `rmm==25.10.*` to `rmm==25.12.*`, `rmm` steps
 * with the project. */
#pragma once

#include "rules/chain/number.h"
#include "rules/resolve/hunk.h"

typedef struct MbVersions MbVersions;

typedef struct {
    const char *branch;
    MbNumber number;     /* in its name; or unknown */
    const char *version; /* that its tree declares; or NULL */
} MbVersionEnd;

/* 25.10, 26.02 and 2025.1, but not 20.1: that is as likely a framework's number. */
bool mb_version_is_calendar(MbVersionEnd end);

MbVersions *mb_versions_new(MbVersionEnd source, MbVersionEnd target);
void mb_versions_free(MbVersions *versions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbVersions, mb_versions_free)

/* Takes in how the target changed one file: since the merge base or, with @in_bump, in the commit that gave it its own
 * version. Call mb_versions_conclude after the last. */
void mb_versions_learn(MbVersions *versions, const char *path, const char *before, const char *after, bool in_bump);
void mb_versions_conclude(MbVersions *versions);

/* To find that commit: whether the file at @path may show it, and whether a change to such a file does. */
bool mb_versions_may_declare(const MbVersions *versions, const char *path);
bool mb_versions_is_bump(const MbVersions *versions, const char *path, const char *before, const char *after);

/* The target's line (25.12); it may be unknown. */
MbNumber mb_versions_target_line(const MbVersions *versions);

/* Whether @text holds anything that may be the source's version or name. It needs no learning, so it can tell whether
 * learning is worth its cost. */
bool mb_versions_mentions_source(const MbVersions *versions, const char *text);

/* Returns @text with a placeholder for each version or branch name of either side, each companion's version and each
 * copyright's years. Two texts with the same mask differ in nothing else. */
char *mb_versions_mask(const MbVersions *versions, const char *text);

typedef enum {
    MB_CARRY_NOTHING, /* it has none of the source's version, or speaks of the past: "since 25.10" */
    MB_CARRY_CERTAIN, /* the target stepped the same name in the same file */
    MB_CARRY_LIKELY,  /* it stepped that name elsewhere, or pins of the very same shape */
    MB_CARRY_UNKNOWN, /* the number is the source's, and nothing shows that it is the project's: left as it is */
} MbCarry;

/* Stores in *result a new @line of the source's at @path, in the target's version as far as the evidence goes. */
MbCarry mb_versions_carry(const MbVersions *versions, const char *path, const char *line, char **result);
