/* A local repository, and its branches and tags. One thread at a time may use a handle.
 * Throughout bot/git, a failure is MB_ERROR_GIT unless a comment says otherwise. */
#pragma once

#include "rules/error.h"
#include "rules/objects.h"

typedef struct MbRepo MbRepo;

/* Sets libgit2 up for the process; call it once, first. */
void mb_git_init(void);

/* Opens the repository that holds @directory. Fails with MB_ERROR_CONFIG if there is none that we can read. */
MbRepo *mb_repo_discover(const char *directory, GError **error);

/* Opens the repository whose git directory is @git_dir. */
MbRepo *mb_repo_open(const char *git_dir, GError **error);
void mb_repo_free(MbRepo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRepo, mb_repo_free)

/* The git directory that all its work trees share. */
const char *mb_repo_get_path(const MbRepo *repo);

/* From now on, new objects go to a temporary directory that is removed with the handle. */
bool mb_repo_use_scratch(MbRepo *repo, GError **error);

/* Returns the directories in which another program finds every object that this handle sees. */
GStrv mb_repo_object_directories(const MbRepo *repo);

/* Stores the branch's tip, or none if there is no such branch. */
bool mb_repo_branch_tip(MbRepo *repo, const char *branch, MbOid *tip, GError **error);

/* Each returns MbRefs in no set order. Tags that lead to no commit are left out. */
GPtrArray *mb_repo_list_branches(MbRepo *repo, GError **error);
GPtrArray *mb_repo_list_tags(MbRepo *repo, GError **error);

/* Returns the name of the branch that HEAD names, or NULL if it is detached. */
char *mb_repo_head_branch(MbRepo *repo);

/* Finds the remote to work on: `origin`, or the only one. Stores NULLs if there is none; a local path comes back
 * absolute. Several remotes and no `origin` fail with MB_ERROR_CONFIG. */
bool mb_repo_find_remote(MbRepo *repo, char **name, char **url, GError **error);

bool mb_branch_name_is_valid(const char *name);
