/* Sets libgit2 up for the process. */
#include <dlfcn.h>

#include "bot/git/private.h"

enum {
    OPEN_PACK_LIMIT = 128, /* past the descriptor limit, libgit2 reports objects as missing */
    CACHED_TREE_LIMIT = 8 * 1024 * 1024,
    CACHE_LIMIT = 64 * 1024 * 1024, /* of all open repositories together */
};

static bool is_starting;

/* Where libgit2 is built with Mbed TLS, as on Debian, it parses every root certificate as it starts, which takes over
 * half of a short command's time. Its TLS is never used, since HTTPS goes through libcurl. This takes the place of
 * the library's function, so as to skip that one call. */
int mbedtls_x509_crt_parse_file(void *chain, const char *path);

int mbedtls_x509_crt_parse_file(void *chain, const char *path)
{
    if (is_starting)
        return 0;
    int (*parse)(void *, const char *) = dlsym(RTLD_NEXT, "mbedtls_x509_crt_parse_file");
    return parse ? parse(chain, path) : -1;
}

void mb_git_init(void)
{
    is_starting = true;
    git_libgit2_init();
    is_starting = false;
    /* A merge must not need the blobs that it does not touch: a partial copy lacks some. */
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
    /* Objects are hashed as they arrive. git does not hash them on every read either. */
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_FILE_LIMIT, (size_t)OPEN_PACK_LIMIT);
    /* By default, a directory of more than a hundred files is unpacked anew for each look at it. */
    git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, (size_t)CACHED_TREE_LIMIT);
    git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)CACHE_LIMIT);
}
