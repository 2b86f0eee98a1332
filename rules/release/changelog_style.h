/* Learns from a changelog's sections how to write another. What is written here has Unix line ends. */
#pragma once

#include "rules/release/changelog.h"
#include "rules/resolve/outline.h"

typedef enum {
    MB_MARKUP_MARKDOWN,
    MB_MARKUP_RST,
    MB_MARKUP_PLAIN,
    MB_MARKUP_DEBIAN,
} MbMarkup;

/* It borrows from the releases that it was learnt from. */
typedef struct {
    const GPtrArray *releases;
    MbMarkup markup;
    const MbPart *model;  /* the section whose heading is imitated; NULL if there is none */
    const MbPart *before; /* the release before that one, which its links may name; or NULL */
    MbSpan subheading;    /* one to imitate; may be empty */
    bool spaces_subheadings;
    char *bullet; /* with its indentation and the space after it */
} MbChangelogStyle;

MbChangelogStyle mb_changelog_style_learn(const char *path, const GPtrArray *releases, const char *version);
void mb_changelog_style_clear(MbChangelogStyle *style);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbChangelogStyle, mb_changelog_style_clear)

/* Each returns whole lines. A heading comes with what stands between it and the entries. */
char *mb_changelog_write_heading(const MbChangelogStyle *style, MbChangelogRelease release);
char *mb_changelog_write_subheading(const MbChangelogStyle *style, const char *markdown);
char *mb_changelog_write_entry(const MbChangelogStyle *style, const char *markdown);

/* What ends a section: Debian's signature, in the name that the model has. Else it is empty. */
char *mb_changelog_write_closing(const MbChangelogStyle *style, int64_t time);

/* Returns @text, a link of the model's, for @version: the model's version takes the place of the one before it. */
char *mb_changelog_write_link(const MbChangelogStyle *style, const char *text, const char *version);
