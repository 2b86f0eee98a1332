/* Opens a repository, merges once, and prints what that cost as JSON: `time_merge GIT_DIR TARGET SOURCE`. */
#include <stdio.h>

#include "bot/git/merge.h"
#include "tests/bench/peak.h"

int main(int argc, char **argv)
{
    if (argc != 4) {
        g_printerr("usage: time_merge GIT_DIR TARGET SOURCE\n");
        return 2;
    }
    mb_git_init();
    gint64 start = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    g_autoptr(MbRepo) repo = mb_repo_open(argv[1], &error);
    MbOid target = { 0 };
    MbOid source = { 0 };
    bool ready = repo && mb_repo_branch_tip(repo, argv[2], &target, &error) &&
                 mb_repo_branch_tip(repo, argv[3], &source, &error);

    g_autoptr(MbMerge) merge = ready ? mb_merge_commits(repo, target, source, &error) : NULL;
    gint64 microseconds = g_get_monotonic_time() - start;
    if (!merge) {
        g_printerr("%s\n", error->message);
        return 1;
    }
    printf("{\"tree\": \"%s\", \"microseconds\": %" G_GINT64_FORMAT ", \"peak_kb\": %" G_GINT64_FORMAT "}\n",
           mb_merge_is_clean(merge) ? merge->tree.hex : "", microseconds, peak_kilobytes());
    return 0;
}
