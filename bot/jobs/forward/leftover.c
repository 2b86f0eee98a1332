/* Looks for a conflict that people have committed unresolved. */
#include "bot/jobs/forward/leftover.h"

#include "bot/git/tree.h"
#include "rules/text.h"

enum {
    MARKER_SEARCH_LIMIT = 16 * 1024 * 1024
};

static size_t count_markers(MbRepo *repo, MbOid treeish, const char *path)
{
    MbEntry entry;
    if (!mb_tree_find(repo, treeish, path, &entry, NULL) || !mb_entry_is_file(entry))
        return 0;
    g_autoptr(GBytes) text = mb_blob_read(repo, entry.id, MARKER_SEARCH_LIMIT, NULL);
    return text ? mb_text_count_conflict_markers(text) : 0;
}

bool mb_leftover_find(MbRepo *repo, MbOid tree, MbOid target, MbOid source, char **path, GError **error)
{
    g_autoptr(GPtrArray) files = mb_tree_diff(repo, target, tree, error);
    if (!files)
        return false;
    *path = NULL;
    for (guint i = 0; i < files->len && !*path; i++) {
        const char *changed = ((MbFile *)files->pdata[i])->path;
        size_t markers = count_markers(repo, tree, changed);
        if (markers > 0 && markers > count_markers(repo, target, changed) + count_markers(repo, source, changed))
            *path = g_strdup(changed);
    }
    return true;
}
