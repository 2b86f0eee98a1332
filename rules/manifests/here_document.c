/* Finds where the here-documents of a script end. */
#include "rules/manifests/here_document.h"

#include <string.h>

void mb_here_documents_clear(MbHereDocuments *documents)
{
    g_clear_pointer(&documents->last_lines, g_hash_table_unref);
}

/* Returns the line at *@at without the white space round it, and moves on to the next. */
static char *take_line(const char **at)
{
    size_t length = strcspn(*at, "\n");
    char *line = g_strstrip(g_strndup(*at, length));
    *at += length + ((*at)[length] == '\n');
    return line;
}

static GHashTable *index_lines(const char *at)
{
    GHashTable *lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (*at) {
        const char *start = at;
        g_hash_table_insert(lines, take_line(&at), (void *)start);
    }
    return lines;
}

const char *mb_here_documents_find_end(MbHereDocuments *documents, const char *start, const char *delimiter)
{
    const char *last = documents->last_lines ? g_hash_table_lookup(documents->last_lines, delimiter) : start;
    if (!last || last < start)
        return NULL;
    for (const char *at = start; *at;) {
        g_autofree char *line = take_line(&at);
        if (g_str_equal(line, delimiter))
            return at;
    }
    if (!documents->last_lines)
        documents->last_lines = index_lines(start);
    return NULL;
}
