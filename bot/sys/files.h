/* Files and directories on this machine. Failures are MB_ERROR_SYSTEM unless a comment says otherwise. */
#pragma once

#include <stdio.h>

#include "rules/error.h"

/* Returns the path of a new directory under $TMPDIR that only this user can enter. */
char *mb_files_make_temporary_directory(GError **error);

/* Removes @path and all that is in it, as far as it can. Follows no symbolic link. */
void mb_files_remove_tree(const char *path);

/* Opens a new file in @directory for writing and reading. It has no name, so nothing stays once it is closed. */
FILE *mb_files_open_nameless(const char *directory, GError **error);

/* Returns the bytes of a file that the user named, followed by a NUL that is not counted. It may be a pipe. Fails with
 * MB_ERROR_CONFIG, also past @limit bytes. */
GBytes *mb_files_read(const char *path, size_t limit, GError **error);

/* Writes a new file that only this user can read, and syncs it. Fails if @path exists, even as a symbolic link. */
bool mb_files_create_private(const char *path, const char *text, GError **error);

/* Returns the bytes of disk that @path and all that is in it take up. Follows no symbolic link. */
int64_t mb_files_measure_tree(const char *path);
