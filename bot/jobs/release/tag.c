/* Puts an annotated tag of the bot's on the remote. */
#include "bot/jobs/release/tag.h"

#include "bot/git/history.h"

MbOid mb_release_find_tag(MbRepo *repo, const char *name)
{
    g_autofree char *ref = g_strconcat("refs/tags/", name, NULL);
    return mb_tag_name_is_valid(name) ? mb_commit_find(repo, ref) : MB_NO_OID;
}

static bool check_place(const MbTag *tag, MbOid found, GError **error)
{
    return mb_oid_equal(found, tag->commit) ||
           mb_fail(error, MB_ERROR_FORGE,
                   "tag '%s' exists, but not on %.12s, and mergebot never moves a tag; choose another version",
                   tag->name, tag->commit.hex);
}

bool mb_release_tag(MbProject *project, const MbTag *tag, bool *is_new, GError **error)
{
    MbOid found = mb_release_find_tag(project->repo, tag->name);
    *is_new = !mb_oid_is_set(found);
    if (!*is_new)
        return check_place(tag, found, error);

    g_autofree char *tagger = mb_project_describe_author();
    g_auto(MbPush) push = { .outcome = MB_PUSH_DONE };
    MbOid id;
    if (!mb_tag_write(project->repo, tag, tagger, &id, error) ||
        (!project->dry_run && !mb_remote_push_tag(project->remote, tag->name, id, &push, error)))
        return false;
    if (push.outcome == MB_PUSH_REFUSED)
        return mb_fail(error, MB_ERROR_FORGE, "tag '%s' was refused; let the bot create it, then run again: %s",
                       tag->name, push.reason);
    *is_new = push.outcome == MB_PUSH_DONE;
    return *is_new || (mb_remote_fetch(project->remote, error) &&
                       check_place(tag, mb_release_find_tag(project->repo, tag->name), error));
}
