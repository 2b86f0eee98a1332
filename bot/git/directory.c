/* A tree object is a row of items, each an octal mode, a space, a name, a NUL and a raw id. */
#include "bot/git/directory.h"

#include <sys/stat.h>

enum {
    LARGEST_MODE = 0177777
};

static const unsigned char *id_of(MbItem item)
{
    return (const unsigned char *)item.name + item.name_length + 1;
}

MbEntry mb_item_to_entry(MbItem item)
{
    if (item.mode == MB_MODE_ABSENT)
        return (MbEntry){ 0 };
    git_oid id;
    git_oid_fromraw(&id, id_of(item));
    return (MbEntry){ item.mode, mb_oid_from_git(&id) };
}

static int byte_at(MbItem item, size_t index)
{
    if (index < item.name_length)
        return (unsigned char)item.name[index];
    return item.mode == MB_MODE_TREE ? '/' : '\0';
}

int mb_item_compare(MbItem a, MbItem b)
{
    size_t shared = MIN(a.name_length, b.name_length);
    int order = memcmp(a.name, b.name, shared);
    if (order == 0)
        order = byte_at(a, shared) - byte_at(b, shared);
    /* Only a name with a slash in it, which is not valid, can tie with one of another length. */
    return order != 0 ? order : (a.name_length > b.name_length) - (a.name_length < b.name_length);
}

static MbMode usual_mode(unsigned mode)
{
    if (S_ISREG(mode))
        return mode & S_IXUSR ? MB_MODE_EXECUTABLE : MB_MODE_FILE;
    if (S_ISDIR(mode))
        return MB_MODE_TREE;
    return S_ISLNK(mode) ? MB_MODE_LINK : MB_MODE_SUBMODULE;
}

/* A directory with this id would pass for one that has been deleted. */
static bool is_zero(const char *id)
{
    static const char zero[GIT_OID_RAWSZ];
    return memcmp(id, zero, sizeof zero) == 0;
}

void mb_directory_step(MbDirectory *directory)
{
    const char *at = directory->next;
    const char *end = directory->end;
    directory->item = (MbItem){ 0 };
    if (at == end)
        return;
    unsigned mode = 0;
    while (at < end && *at >= '0' && *at <= '7' && mode <= LARGEST_MODE)
        mode = mode * 8 + (unsigned)(*at++ - '0');
    bool has_mode = mode > 0 && mode <= LARGEST_MODE && at < end && *at++ == ' ';
    const char *nul = has_mode ? memchr(at, '\0', (size_t)(end - at)) : NULL;
    if (!nul || nul == at || end - nul <= GIT_OID_RAWSZ || (S_ISDIR(mode) && is_zero(nul + 1))) {
        directory->is_damaged = true;
        return;
    }
    directory->item = (MbItem){ usual_mode(mode), at, (size_t)(nul - at) };
    directory->next = nul + 1 + GIT_OID_RAWSZ;
}

static int read_tree(MbRepo *repo, git_oid id, git_odb_object **object)
{
    g_autoptr(git_odb) odb = NULL;
    if (git_repository_odb(&odb, repo->git) < 0 || git_odb_read(object, odb, &id) < 0)
        return -1;
    if (git_odb_object_type(*object) == GIT_OBJECT_TREE)
        return 0;
    g_clear_pointer(object, git_odb_object_free);
    g_autoptr(git_commit) commit = NULL;
    return git_commit_lookup(&commit, repo->git, &id) < 0 ? -1 : git_odb_read(object, odb, git_commit_tree_id(commit));
}

bool mb_directory_open(MbRepo *repo, MbOid treeish, MbDirectory *directory, GError **error)
{
    if (read_tree(repo, mb_oid_to_git(treeish), &directory->object) < 0)
        return mb_fail_git(error, "cannot read the tree of %s", treeish.hex);
    directory->next = git_odb_object_data(directory->object);
    directory->end = directory->next + git_odb_object_size(directory->object);
    directory->is_damaged = git_odb_object_type(directory->object) != GIT_OBJECT_TREE;
    mb_directory_step(directory);
    return mb_directory_check(directory, error);
}

void mb_directory_clear(MbDirectory *directory)
{
    git_odb_object_free(directory->object);
    *directory = (MbDirectory){ 0 };
}

bool mb_directory_check(const MbDirectory *directory, GError **error)
{
    return !directory->is_damaged || mb_fail(error, MB_ERROR_GIT, "the tree %s is damaged; check it with git fsck",
                                             mb_oid_from_git(git_odb_object_id(directory->object)).hex);
}
