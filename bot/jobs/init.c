/* Drafts a first configuration, and puts it in a work tree. */
#include "bot/jobs/init.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "rules/text.h"

const char *mb_init_find_config(const char *work_tree)
{
    for (const char *const *name = mb_project_config_paths; *name; name++) {
        g_autofree char *path = g_build_filename(work_tree, *name, NULL);
        struct stat status;
        if (lstat(path, &status) == 0)
            return *name;
    }
    return NULL;
}

static char *quote(const char *name)
{
    g_autofree char *line = mb_text_line(name);
    g_autoptr(GString) inner = g_string_new(line);
    g_string_replace(inner, "'", "''", 0);
    return g_strdup_printf("'%s'", inner->str);
}

char *mb_init_draft(const MbChain *chain)
{
    const MbLink *last = mb_chain_get_last(chain);
    GString *text = g_string_new("# Settings of mergebot. Every key is optional; `mergebot doctor` checks this file.\n"
                                 "# While it is on the default branch, a server may forward unasked.\n"
                                 "\n"
                                 "# The chain is read from the branches' names and history, so it moves on with each "
                                 "release.\n"
                                 "# `mergebot status` shows it. Set a key only where that is wrong.\n"
                                 "branches:\n");
    if (chain->links->len < 2)
        g_string_append(text, "  # pattern: 'lts-(?<version>\\d+)'  # the names of the version branches\n");
    g_autofree char *name = last && !mb_number_is_set(last->number) ? quote(last->name) : g_strdup("none");
    g_string_append_printf(text, "  # last: %s  # where the newest version branch flows\n", name);
    g_string_append(text, chain->flow == MB_FLOW_TO_LAST
                              ? "  # flow: to-last  # or chain: each branch into the next\n"
                              : "  # flow: chain  # or to-last: each branch straight into the last\n");
    g_string_append(text, "  # skip: []  # branches to leave out\n"
                          "\n"
                          "forward:\n"
                          "  via: pull-request  # or push\n"
                          "  resolve: certain  # or propose (a person reviews each resolved conflict), or off\n"
                          "\n"
                          "# `mergebot block` adds the releases to keep out of the manifests, under compat.rules.\n");
    return g_string_free(text, false);
}

bool mb_init_write(const char *work_tree, const char *path, const char *text, GError **error)
{
    g_autofree char *whole = g_build_filename(work_tree, path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);
    if (strchr(path, '/') && g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
        return mb_fail(error, MB_ERROR_SYSTEM, "%s is a link, which git does not follow; make it a directory", folder);
    if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot make %s: %s; --dry-run prints the file", folder,
                       g_strerror(errno));

    FILE *file = fopen(whole, "wxe");
    if (!file)
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot make %s: %s; --dry-run prints it", whole, g_strerror(errno));
    bool is_written = fputs(text, file) >= 0;
    if (fclose(file) == 0 && is_written)
        return true;
    mb_fail(error, MB_ERROR_SYSTEM, "cannot write %s: %s; --dry-run prints it", whole, g_strerror(errno));
    remove(whole);
    return false;
}
