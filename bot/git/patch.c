/* Shows how two trees differ, as a unified diff. */
#include "bot/git/patch.h"

#include "bot/git/private.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_diff, git_diff_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_patch, git_patch_free)

static bool shows_something(const git_patch *patch)
{
    const git_diff_delta *delta = git_patch_get_delta(patch);
    return git_patch_num_hunks(patch) > 0 || delta->old_file.mode != delta->new_file.mode ||
           (delta->flags & GIT_DIFF_FLAG_BINARY);
}

static bool append_file(GString *text, git_diff *diff, size_t index, GError **error)
{
    g_autoptr(git_patch) patch = NULL;
    g_auto(git_buf) printed = { 0 };
    if (git_patch_from_diff(&patch, diff, index) < 0 ||
        (patch && shows_something(patch) && git_patch_to_buf(&printed, patch) < 0))
        return mb_fail_git(error, "cannot compare '%s'", git_diff_get_delta(diff, index)->new_file.path);
    for (size_t i = 0; i < printed.size; i++)
        g_string_append_c(text, printed.ptr[i] ? printed.ptr[i] : '?');
    return true;
}

static git_tree *look_up_tree(MbRepo *repo, MbOid treeish, GError **error)
{
    git_oid id = mb_oid_to_git(treeish);
    g_autoptr(git_object) object = NULL;
    git_object *tree = NULL;
    if (git_object_lookup(&object, repo->git, &id, GIT_OBJECT_ANY) < 0 ||
        git_object_peel(&tree, object, GIT_OBJECT_TREE) < 0)
        mb_fail_git(error, "cannot read the tree of %s", treeish.hex);
    return (git_tree *)tree;
}

char *mb_patch_between(MbRepo *repo, MbOid before, MbOid after, const GPtrArray *paths, GError **error)
{
    if (paths->len == 0) /* to libgit2, no path means all */
        return g_strdup("");
    g_autoptr(git_tree) old_tree = look_up_tree(repo, before, error);
    g_autoptr(git_tree) new_tree = old_tree ? look_up_tree(repo, after, error) : NULL;
    if (!new_tree)
        return NULL;

    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = GIT_DIFF_DISABLE_PATHSPEC_MATCH | GIT_DIFF_IGNORE_WHITESPACE_EOL | GIT_DIFF_IGNORE_BLANK_LINES |
                    GIT_DIFF_INDENT_HEURISTIC;
    options.ignore_submodules = GIT_SUBMODULE_IGNORE_NONE;
    options.pathspec = (git_strarray){ (char **)paths->pdata, paths->len };
    g_autoptr(git_diff) diff = NULL;
    if (git_diff_tree_to_tree(&diff, repo->git, old_tree, new_tree, &options) < 0) {
        mb_fail_git(error, "cannot compare %s with %s", before.hex, after.hex);
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < git_diff_num_deltas(diff); i++)
        if (!append_file(text, diff, i, error))
            return NULL;
    return g_string_free(g_steal_pointer(&text), false);
}
