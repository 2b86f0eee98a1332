/* Files and directories on this machine. */
#include "bot/sys/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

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

FILE *mb_files_open_nameless(const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, "tmp_XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    FILE *file = fd >= 0 && unlink(path) == 0 ? fdopen(fd, "w+") : NULL;
    if (file)
        return file;
    mb_fail(error, MB_ERROR_SYSTEM, "cannot make a file in '%s': %s", directory, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return NULL;
}

GBytes *mb_files_read(const char *path, size_t limit, GError **error)
{
    g_autofree char *text = g_malloc0(limit + 1);
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(text, 1, limit + 1, file) : 0;
    int fault = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);

    if (fault)
        mb_fail(error, MB_ERROR_CONFIG, "cannot read '%s': %s", path, g_strerror(fault));
    else if (size > limit)
        mb_fail(error, MB_ERROR_CONFIG, "'%s' is larger than the limit of %zu bytes; is it the right file?", path,
                limit);
    else
        return g_bytes_new_take(g_steal_pointer(&text), size);
    return NULL;
}

bool mb_files_create_private(const char *path, const char *text, GError **error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int fault = fd < 0 || dprintf(fd, "%s", text) < 0 || fsync(fd) < 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    if (fd >= 0 && fault)
        unlink(path);
    return !fault || mb_fail(error, MB_ERROR_SYSTEM, "cannot write '%s': %s", path, g_strerror(fault));
}

int64_t mb_files_measure_tree(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return 0;
    int64_t bytes = (int64_t)status.st_blocks * S_BLKSIZE;
    g_autoptr(GDir) directory = S_ISDIR(status.st_mode) ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        bytes += mb_files_measure_tree(inner);
    }
    return bytes;
}
