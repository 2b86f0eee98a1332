/* Finds where the here-documents of a script end. */
#pragma once

#include <glib.h>

/* For one script, which is searched from top to bottom. Start with zeros. */
typedef struct {
    GHashTable *last_lines; /* where each line last starts, once a search has failed; so no other runs to the end */
} MbHereDocuments;

void mb_here_documents_clear(MbHereDocuments *documents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbHereDocuments, mb_here_documents_clear)

/* Lends what follows the first line from @start on that is @delimiter, white space aside; NULL if there is none. */
const char *mb_here_documents_find_end(MbHereDocuments *documents, const char *start, const char *delimiter);
