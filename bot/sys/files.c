/* Directories on this machine. */
#include "bot/sys/files.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

char *mb_files_make_temporary_directory(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "mergebot-XXXXXX", NULL);
    if (g_mkdtemp(path))
        return g_steal_pointer(&path);
    mb_fail(error, MB_ERROR_SYSTEM, "cannot make a directory in '%s': %s; point TMPDIR at a writable one",
            g_get_tmp_dir(), g_strerror(errno));
    return NULL;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
                        G_GNUC_UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

void mb_files_remove_tree(const char *path)
{
    enum {
        OPEN_DIRECTORIES = 16
    };
    nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}
