/* Checks what the bot needs of this machine. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "bot/jobs/doctor/private.h"
#include "bot/sys/process.h"

#define OLDEST_GIT "2.38"

enum {
    GIT_SECONDS = 20
};

char *mb_doctor_find_obstacle(const char *path, bool is_directory)
{
    g_autofree char *nearest = g_canonicalize_filename(path, NULL);
    while (!g_file_test(nearest, G_FILE_TEST_EXISTS)) {
        char *parent = g_path_get_dirname(nearest);
        g_free(nearest);
        nearest = parent;
        is_directory = true;
    }
    if (is_directory != (bool)g_file_test(nearest, G_FILE_TEST_IS_DIR))
        return g_strdup_printf("%s is %s directory", nearest, is_directory ? "not a" : "a");
    if (access(nearest, is_directory ? W_OK | X_OK : W_OK | R_OK) != 0)
        return g_strdup_printf("%s: %s", nearest, g_strerror(errno));
    return NULL;
}

static void check_git(GPtrArray *findings)
{
    static const char lead[] = "git version ";
    g_auto(MbProcess) git = { 0 };
    g_autofree char *version = NULL;
    if (mb_process_run((const char *[]){ "git", "--version", NULL }, (const char *[]){ NULL }, GIT_SECONDS, &git,
                       NULL) &&
        g_str_has_prefix(git.out->str, lead)) {
        const char *rest = git.out->str + strlen(lead);
        version = g_strndup(rest, strcspn(rest, " \r\n"));
    }
    if (version && strverscmp(version, OLDEST_GIT) >= 0) {
        mb_checkup_add(findings, MB_HEALTH_OK, "git", "version %s", version);
        return;
    }
    mb_checkup_add(findings, MB_HEALTH_WARNING, "git",
                   "%s%s, so risky merges get no second opinion, and more of them go to a person",
                   version ? version : "no working git is on PATH", version ? " is too old" : "");
    mb_checkup_advise(findings, "install git " OLDEST_GIT " or newer");
}

static void check_cache(GPtrArray *findings)
{
    g_autofree char *root = mb_cache_root();
    g_autofree char *obstacle = mb_doctor_find_obstacle(root, true);
    if (!obstacle) {
        mb_checkup_add(findings, MB_HEALTH_OK, "cache", "%s can be written", root);
        return;
    }
    mb_checkup_add(findings, MB_HEALTH_FAULT, "cache", "no mirror can be kept: %s", obstacle);
    mb_checkup_advise(findings, "set MERGEBOT_CACHE_DIR to a directory that this user may write to");
}

void mb_doctor_check_machine(GPtrArray *findings)
{
    check_git(findings);
    check_cache(findings);
}
