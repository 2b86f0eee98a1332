/* Keeps what a repository or a user wrote as mere text, wherever it is shown. Each function returns a new string. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One line of valid UTF-8: line breaks, other control characters and direction overrides become visible escapes. */
char *mb_text_line(const char *text);

/* A Markdown code span, in which nothing mentions, links or closes anything. */
char *mb_text_code(const char *text);

/* A fenced Markdown block that @text cannot break out of. Lines and tabs are kept. */
char *mb_text_block(const char *language, const char *text);

/* For Markdown prose and titles: the text itself if it is a plain name, else a code span. */
char *mb_text_name(const char *text);

/* For a sentence of ours with users' words in it: as it is if it holds nothing that Markdown acts on, else a code
 * span. */
char *mb_text_prose(const char *text);

/* For a title that people read as prose: one inert line, in which all Markdown and HTML is escaped but plain code
 * spans. */
char *mb_text_markdown(const char *text);

/* One word for a POSIX shell, quoted only if it has to be. */
char *mb_text_shell_word(const char *text);

/* Drops `[skip ci]` and each of its other spellings. */
char *mb_text_without_skip_ci(const char *text);

/* For a commit message, which has no code spans: a zero-width space goes into whatever would mention someone, link or
 * close an issue, or skip CI. */
char *mb_text_inert(const char *text);

/* Cuts valid UTF-8 to @limit bytes, ending it with an ellipsis if it was longer. */
char *mb_text_shorten(const char *text, size_t limit);

/* Counts the lines that open or close a conflict as git marks it. */
size_t mb_text_count_conflict_markers(GBytes *text);
