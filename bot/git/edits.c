/* Tells whether a tree has the edits of a change, from the files that it touches and without a whole merge. */
#include "bot/git/edits.h"

#include "bot/git/private.h"
#include "bot/git/tree.h"

enum {
    FILE_LIMIT = 4 * 1024 * 1024
};

typedef struct {
    char *path;
    MbEntry before;
    MbEntry after;
    MbEntry found;        /* in the tree that is being judged */
    GHashTable *verdicts; /* a blob's id to its MbEditsVerdict */
    char *before_text;    /* both are read when first needed */
    char *after_text;
} Edit;

struct MbEdits {
    MbRepo *repo;
    GPtrArray *files; /* of Edit; the one that was last found lacking comes first, as it is likely to be so again */
};

static void edit_free(void *data)
{
    Edit *edit = data;
    g_free(edit->path);
    g_hash_table_unref(edit->verdicts);
    g_free(edit->before_text);
    g_free(edit->after_text);
    g_free(edit);
}

void mb_edits_free(MbEdits *edits)
{
    if (!edits)
        return;
    g_ptr_array_unref(edits->files);
    g_free(edits);
}

MbEdits *mb_edits_new(MbRepo *repo, MbOid before, MbOid after, GError **error)
{
    g_autoptr(MbEdits) edits = g_new(MbEdits, 1);
    *edits = (MbEdits){ repo, g_ptr_array_new_with_free_func(edit_free) };
    g_autoptr(GPtrArray) files = mb_tree_diff(repo, before, after, error);
    for (guint i = 0; files && i < files->len; i++) {
        const MbFile *file = files->pdata[i];
        Edit *edit = g_new(Edit, 1);
        *edit = (Edit){ .path = g_strdup(file->path),
                        .after = file->entry,
                        .verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
        g_ptr_array_add(edits->files, edit);
        if (!mb_tree_find(repo, before, file->path, &edit->before, error))
            return NULL;
    }
    return files ? g_steal_pointer(&edits) : NULL;
}

/* Whether the entries alone show that the tree lacks the edit. */
static bool is_plainly_lacking(const Edit *edit)
{
    bool adds_or_deletes = edit->before.mode == MB_MODE_ABSENT || edit->after.mode == MB_MODE_ABSENT;
    return mb_entry_equal(edit->found, edit->before) ||
           (adds_or_deletes && mb_entry_is_file(edit->found) && !mb_entry_equal(edit->found, edit->after));
}

static MbEditsVerdict merge_texts(MbRepo *repo, Edit *edit)
{
    if (!edit->before_text)
        edit->before_text = mb_text_file_read(repo, edit->before, FILE_LIMIT, NULL);
    if (!edit->after_text)
        edit->after_text = mb_text_file_read(repo, edit->after, FILE_LIMIT, NULL);
    g_autofree char *text = mb_text_file_read(repo, edit->found, FILE_LIMIT, NULL);
    if (!edit->before_text || !edit->after_text || !text)
        return MB_EDITS_UNTOLD;
    const git_merge_file_input base = mb_text_to_git(edit->before_text);
    const git_merge_file_input ours = mb_text_to_git(text);
    const git_merge_file_input theirs = mb_text_to_git(edit->after_text);
    g_auto(git_merge_file_result) merged = { 0 };
    if (git_merge_file(&merged, &base, &ours, &theirs, NULL) < 0)
        return MB_EDITS_UNTOLD;
    bool is_same =
        merged.automergeable && merged.len == ours.size && (ours.size == 0 || memcmp(merged.ptr, text, ours.size) == 0);
    return is_same ? MB_EDITS_THERE : MB_EDITS_LACKING;
}

static MbEditsVerdict judge_file(MbRepo *repo, Edit *edit)
{
    if (edit->found.mode == MB_MODE_ABSENT) /* it may have moved */
        return MB_EDITS_UNTOLD;
    if (mb_entry_equal(edit->found, edit->after))
        return MB_EDITS_THERE;
    if (!mb_entry_is_file(edit->found) || edit->before.mode != edit->after.mode)
        return MB_EDITS_UNTOLD;
    void *known = NULL;
    if (g_hash_table_lookup_extended(edit->verdicts, edit->found.id.hex, NULL, &known))
        return (MbEditsVerdict)GPOINTER_TO_INT(known);
    MbEditsVerdict verdict = merge_texts(repo, edit);
    g_hash_table_insert(edit->verdicts, g_strdup(edit->found.id.hex), GINT_TO_POINTER(verdict));
    return verdict;
}

static bool conclude_lacking(MbEdits *edits, guint index, MbEditsVerdict *verdict)
{
    g_ptr_array_insert(edits->files, 0, g_ptr_array_steal_index(edits->files, index));
    *verdict = MB_EDITS_LACKING;
    return true;
}

bool mb_edits_judge(MbEdits *edits, MbOid treeish, MbEditsVerdict *verdict, GError **error)
{
    for (guint i = 0; i < edits->files->len; i++) {
        Edit *edit = edits->files->pdata[i];
        if (!mb_tree_find(edits->repo, treeish, edit->path, &edit->found, error))
            return false;
        if (is_plainly_lacking(edit))
            return conclude_lacking(edits, i, verdict);
    }
    *verdict = MB_EDITS_THERE;
    for (guint i = 0; i < edits->files->len; i++) {
        MbEditsVerdict one = judge_file(edits->repo, edits->files->pdata[i]);
        if (one == MB_EDITS_LACKING)
            return conclude_lacking(edits, i, verdict);
        *verdict = MAX(*verdict, one);
    }
    return true;
}
