/* Splits shell text into commands and words, keeping each character's place in the file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Text as a shell gets it, once the file's own quoting and line folding are undone. */
typedef struct {
    GString *text;
    GArray *places; /* for each byte of the text, a size_t: where it stands in the file */
    /* The quotes that can be put around a word here, the best first; an enclosing string rules its own out. */
    const char *quotes;
} MbShellText;

MbShellText *mb_shell_text_new(const char *quotes);
void mb_shell_text_free(MbShellText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbShellText, mb_shell_text_free)

void mb_shell_text_add(MbShellText *text, char c, size_t place);

/* Adds the bytes of @file from @start to @end as they are, but for carriage returns. */
void mb_shell_text_copy(MbShellText *text, const char *file, size_t start, size_t end);
size_t mb_shell_text_place(const MbShellText *text, size_t index);

typedef struct {
    MbShellText *value; /* without its quotes; variables stay as they are written */
    bool has_quoting;   /* a quote or a backslash anywhere */
    GString *quoted;    /* for each byte of the value, the quote that it stands in, or a space */
} MbShellWord;

/* @words are the MbShellWords of one simple command, without its redirections. */
typedef void MbShellVisitor(const GPtrArray *words, void *data);

/* Visits every command, those in `sh -c '…'` and in a shell's here-document too. An unquoted `numpy>=1` is taken as the
 * one word that its author meant. */
void mb_shell_visit(const MbShellText *script, MbShellVisitor *visit, void *data);
