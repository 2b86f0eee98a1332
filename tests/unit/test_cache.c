/* The cache's files do not pile up. */
#include <stdio.h>

#include "bot/store/cache.h"
#include "bot/sys/files.h"
#include "tests/unit/unit.h"

static char *path_of(const char *directory, const char *key)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_build_filename(directory, name, NULL);
}

TEST(once_a_day_a_writer_drops_expired_entries_and_nothing_else)
{
    g_autofree char *directory = mb_files_make_temporary_directory(NULL);
    g_autofree char *expired = path_of(directory, "expired");
    g_autofree char *foreign = path_of(directory, "foreign");
    g_autofree char *tidied = path_of(directory, "tidied");
    g_autoptr(MbCache) cache = mb_cache_new(directory);
    assert_true(g_file_set_contents(foreign, "no entry\n", -1, NULL));
    mb_cache_write(cache, "kept", "value", 3600);
    mb_cache_write(cache, "expired", "value", -3600);
    assert_true(g_file_test(expired, G_FILE_TEST_EXISTS));

    assert_int_equal(remove(tidied), 0); /* as if a day had passed */
    mb_cache_write(cache, "new", "value", 3600);

    g_autofree char *kept = mb_cache_read(cache, "kept");
    assert_string_equal(kept, "value");
    assert_false(g_file_test(expired, G_FILE_TEST_EXISTS));
    assert_true(g_file_test(foreign, G_FILE_TEST_EXISTS));
    mb_files_remove_tree(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(once_a_day_a_writer_drops_expired_entries_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
