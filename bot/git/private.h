/* What the files of bot/git share, and nothing outside it may see: libgit2 itself. */
#pragma once

#include <git2.h>

#include "bot/git/repo.h"

struct MbRepo {
    git_repository *git;
    char *scratch; /* the temporary object directory, or NULL */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_blob, git_blob_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_packbuilder, git_packbuilder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference_iterator, git_reference_iterator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_remote, git_remote_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_revwalk, git_revwalk_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_signature, git_signature_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_treebuilder, git_treebuilder_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_buf, git_buf_dispose)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_merge_file_result, git_merge_file_result_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_oidarray, git_oidarray_dispose)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_strarray, git_strarray_dispose)

/* Sets an MB_ERROR_GIT that ends in libgit2's own message, and returns false. */
bool mb_fail_git(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "None" and git's id of forty zeros stand for each other. */
MbOid mb_oid_from_git(const git_oid *id);
git_oid mb_oid_to_git(MbOid id);

/* Returns MbOids. */
GArray *mb_oids_from_git(const git_oidarray *ids);

/* Lends @text to git_merge_file(). */
git_merge_file_input mb_text_to_git(const char *text);

bool mb_object_exists(MbRepo *repo, MbOid id);

/* On failure, follow it with mb_fail_git(). */
bool mb_object_write(MbRepo *repo, git_object_t type, const void *data, size_t size, MbOid *id);
