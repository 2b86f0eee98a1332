/* Comments that must not be doubled. */
#include "bot/jobs/comment.h"

bool mb_comment_once(MbForge *forge, const MbPull *pull, const char *text, const char *marker, bool has_none,
                     GError **error)
{
    g_autoptr(GPtrArray) comments = has_none ? g_ptr_array_new() : mb_forge_list_comments(forge, pull, error);
    if (!comments)
        return false;
    const MbComment *first = NULL;
    for (guint i = 0; i < comments->len; i++) {
        const MbComment *comment = comments->pdata[i];
        if (!g_str_has_suffix(comment->body, marker))
            continue;
        if (!first)
            first = comment;
        else if (g_str_equal(comment->author, first->author) && !mb_forge_delete_comment(forge, comment->id, error))
            return false;
    }
    g_autofree char *body = g_strconcat(text, "\n\n", marker, NULL);
    return first || mb_forge_add_comment(forge, pull, body, error);
}
