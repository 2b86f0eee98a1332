/* How a project names the tags of its releases. */
#pragma once

#include "rules/chain/number.h"
#include "rules/objects.h"

/* What stands round the version. */
typedef struct {
    char *prefix;
    char *suffix;
    const GPtrArray *tags; /* the repository's MbRefs; borrowed */
} MbTagStyle;

/* @template is release.tag; for NULL, the style is that of the past releases among @tags, or else `v1.2.0`. */
MbTagStyle mb_tag_style_find(const char *template, const GPtrArray *tags);
void mb_tag_style_clear(MbTagStyle *style);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbTagStyle, mb_tag_style_clear)

/* Lends the version in the name of a final release's tag, up to the name's end; NULL for any other tag. */
const char *mb_tag_style_read(const MbTagStyle *style, const char *tag);

/* Lends the MbRef of the highest final release that @line covers, or of all for an unknown one; or NULL. */
const MbRef *mb_tag_style_find_highest(const MbTagStyle *style, MbNumber line);

/* Returns the tag of @version: the one that releases it already, or a new one, spelt as the past ones are. */
char *mb_tag_style_spell(const MbTagStyle *style, const char *version);

/* Returns the number that opens @version, with zeros for the parts that it lacks, so that 1.2 equals 1.2.0. */
MbNumber mb_version_number(const char *version);

/* Lends what follows the number: "rc1", "-SNAPSHOT" or "". */
const char *mb_version_suffix(const char *version);

/* Whether it is no pre-release: its suffix is none, a word such as `.Final`, a post-release or a build. */
bool mb_version_is_final(const char *version);

/* Returns @version with its number spelt as that of @like, which may be NULL, if that loses no part. */
char *mb_version_spell_like(const char *version, const char *like);
