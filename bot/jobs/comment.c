/* Comments that must not be doubled. */
#include "bot/jobs/comment.h"

#include "rules/text.h"

enum {
    TEXT_LIMIT = 60000 /* GitHub takes 65,536 characters */
};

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

bool mb_comment_keep(MbForge *forge, const MbPull *pull, const char *text, const char *marker, GError **error)
{
    const char *self = mb_forge_get_self(forge, error);
    g_autoptr(GPtrArray) comments = self ? mb_forge_list_comments(forge, pull, error) : NULL;
    if (!comments)
        return false;
    const MbComment *first = NULL;
    for (guint i = 0; i < comments->len; i++) {
        const MbComment *comment = comments->pdata[i];
        if (g_ascii_strcasecmp(comment->author, self) != 0 || !g_str_has_suffix(comment->body, marker))
            continue;
        if (!first)
            first = comment;
        else if (!mb_forge_delete_comment(forge, comment->id, error))
            return false;
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *fitted = mb_text_shorten(g_strstrip(valid), TEXT_LIMIT);
    g_autofree char *body = g_strconcat(fitted, "\n\n", marker, NULL);
    if (!first)
        return mb_forge_add_comment(forge, pull, body, error);
    return g_str_equal(first->body, body) || mb_forge_edit_comment(forge, first->id, body, error);
}
