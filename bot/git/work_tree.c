/* Where a clone's files are. */
#include "bot/git/work_tree.h"

#include "bot/git/private.h"

char *mb_work_tree_find(const char *directory)
{
    g_autoptr(MbRepo) repo = mb_repo_discover(directory, NULL);
    return repo ? g_strdup(git_repository_workdir(repo->git)) : NULL;
}
