/* Reads one tree object in place. libgit2 would first make an array of it. */
#pragma once

#include "bot/git/private.h"

#define MB_DEPTH_LIMIT 1024 /* directories within each other */

/* An entry, which points into the object. Its mode is MB_MODE_ABSENT if there is none. */
typedef struct {
    MbMode mode; /* as git reads it: old trees have others, such as 100664 */
    const char *name;
    size_t name_length; /* a NUL follows the name, and then the id */
} MbItem;

MbEntry mb_item_to_entry(MbItem item);

/* Compares by name in the order of git's trees, where a directory's name ends in a slash. */
int mb_item_compare(MbItem a, MbItem b);

/* All zero, it is a directory with nothing in it. */
typedef struct {
    git_odb_object *object;
    MbItem item; /* the current one */
    const char *next;
    const char *end;
    bool is_damaged; /* the items ended early */
} MbDirectory;

/* Opens a tree, or a commit's tree, at its first item. */
bool mb_directory_open(MbRepo *repo, MbOid treeish, MbDirectory *directory, GError **error);
void mb_directory_clear(MbDirectory *directory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbDirectory, mb_directory_clear)

void mb_directory_step(MbDirectory *directory);

/* Call it after the last step: fails if damage has hidden any item. */
bool mb_directory_check(const MbDirectory *directory, GError **error);
