/* Directories on this machine. Failures are MB_ERROR_SYSTEM. */
#pragma once

#include <stdio.h>

#include "rules/error.h"

/* Returns the path of a new directory under $TMPDIR that only this user can enter. */
char *mb_files_make_temporary_directory(GError **error);

/* Removes @path and all that is in it, as far as it can. Follows no symbolic link. */
void mb_files_remove_tree(const char *path);

/* Opens a new file in @directory for writing and reading. It has no name, so nothing stays once it is closed. */
FILE *mb_files_open_nameless(const char *directory, GError **error);
