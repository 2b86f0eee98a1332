/* Where a clone's files are. */
#pragma once

/* Returns the root of the work tree that holds @directory; NULL if that is in a bare repository, or in none. */
char *mb_work_tree_find(const char *directory);
