/* Reads and writes trees and the files in them. A @treeish is a tree or a commit. */
#pragma once

#include "bot/git/repo.h"

/* Stores what is at @path; its mode is MB_MODE_ABSENT if nothing is. */
bool mb_tree_find(MbRepo *repo, MbOid treeish, const char *path, MbEntry *entry, GError **error);

/* Returns the MbFiles directly in a tree, directories included. */
GPtrArray *mb_tree_list(MbRepo *repo, MbOid treeish, GError **error);

/* Returns the MbFiles that differ, each as @after has it (absent if it was deleted). Sees no renames, and enters only
 * the directories that differ. */
GPtrArray *mb_tree_diff(MbRepo *repo, MbOid before, MbOid after, GError **error);

/* Writes the tree that results from applying the MbFiles in @edits; an absent one deletes its path. */
bool mb_tree_edit(MbRepo *repo, MbOid treeish, const GPtrArray *edits, MbOid *tree, GError **error);

/* Returns a blob's bytes, followed by a NUL that is not counted. One of more than @limit bytes is not read: that
 * fails with MB_ERROR_CONFIG. */
GBytes *mb_blob_read(MbRepo *repo, MbOid blob, size_t limit, GError **error);

/* Returns a text file's content. An entry that is no file, is binary or has more than @limit bytes fails with
 * MB_ERROR_CONFIG. */
char *mb_text_file_read(MbRepo *repo, MbEntry entry, size_t limit, GError **error);

/* The same by its path; NULL where there is no such text to be had, for whatever reason. */
char *mb_text_file_find(MbRepo *repo, MbOid treeish, const char *path, size_t limit);

bool mb_text_file_write(MbRepo *repo, const char *text, MbOid *blob, GError **error);
