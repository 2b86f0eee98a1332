/* Reads and writes the objects of annotated tags. */
#include "bot/git/tag.h"

#include <inttypes.h>

#include "bot/git/private.h"
#include "bot/sys/sign.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tag, git_tag_free)

bool mb_tag_name_is_valid(const char *name)
{
    int valid = 0;
    return git_tag_name_is_valid(&valid, name) == 0 && valid;
}

bool mb_tag_write(MbRepo *repo, const MbTag *tag, const char *tagger, MbOid *id, GError **error)
{
    if (!mb_tag_name_is_valid(tag->name))
        return mb_fail(error, MB_ERROR_CONFIG, "'%s' is not a valid name for a tag", tag->name);
    if (strchr(tagger, '\n'))
        return mb_fail(error, MB_ERROR_CONFIG, "the tagger's name or address holds a line break; take it out");

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "object %s\ntype commit\ntag %s\ntagger %s %" PRId64 " +0000\n\n%s%s", tag->commit.hex,
                    tag->name, tagger, (int64_t)(g_get_real_time() / G_USEC_PER_SEC), tag->message,
                    g_str_has_suffix(tag->message, "\n") ? "" : "\n");
    if (tag->key) {
        g_autofree char *signature = mb_sign(tag->key, text->str, error);
        if (!signature)
            return false;
        g_string_append(text, signature);
    }
    return mb_object_write(repo, GIT_OBJECT_TAG, text->str, text->len, id) ||
           mb_fail_git(error, "cannot write tag '%s'", tag->name);
}

char *mb_tag_read_message(MbRepo *repo, const char *name)
{
    g_autofree char *ref = g_strconcat("refs/tags/", name, NULL);
    g_autoptr(git_tag) tag = NULL;
    git_oid id;
    if (git_reference_name_to_id(&id, repo->git, ref) < 0 || git_tag_lookup(&tag, repo->git, &id) < 0)
        return NULL;
    const char *message = git_tag_message(tag) ? git_tag_message(tag) : "";
    const char *signature = strstr(message, "\n-----BEGIN ");
    return signature ? g_strndup(message, (size_t)(signature - message) + 1) : g_strdup(message);
}
