/* `mergebot init`. Its account goes to stderr, so that stdout holds nothing but a file that it prints. */
#include "bot/jobs/init.h"

#include <stdio.h>
#include <string.h>

#include "bot/cli/drawing.h"
#include "bot/cli/init_app.h"
#include "bot/cli/output.h"
#include "bot/jobs/compat/manifests.h"
#include "bot/jobs/survey.h"
#include "bot/sys/log.h"

enum {
    MANIFESTS_SHOWN = 12
};

static gboolean registers_app;

static const GOptionEntry options[] = {
    { "app", 0, 0, G_OPTION_ARG_NONE, &registers_app, "Register a GitHub App for the server instead", NULL },
    MB_INIT_APP_OPTIONS,
    G_OPTION_ENTRY_NULL,
};

static void show_chain(MbInvocation *invocation, const MbChain *chain)
{
    g_autoptr(GPtrArray) live = g_ptr_array_new_null_terminated(0, NULL, true);
    g_autoptr(GPtrArray) closed = g_ptr_array_new();
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < chain->reasons->len; i++)
        mb_reasons_add(reasons, "%s", (const char *)chain->reasons->pdata[i]);
    g_autoptr(GList) aside = g_list_sort(g_hash_table_get_values(chain->aside), (GCompareFunc)strcmp);
    for (const GList *reason = aside; reason; reason = reason->next)
        mb_reasons_add(reasons, "%s", (const char *)reason->data);

    const MbLink *newest_closed = NULL;
    for (guint i = 0; i < chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        g_ptr_array_add(link->state == MB_STATE_CLOSED ? closed : live, link->name);
        if (link->state == MB_STATE_CLOSED)
            newest_closed = link;
    }
    if (newest_closed)
        mb_reasons_add(reasons, "%s is closed: %s.", newest_closed->name, newest_closed->state_reason);
    if (closed->len > 1)
        mb_reasons_add(reasons, "Older branches that are closed too: %u.", closed->len - 1);
    if (chain->flow_reason && live->len > 1)
        mb_reasons_add(reasons, "%s", chain->flow_reason);

    json_object_set_new(invocation->output, "chain",
                        json_pack("{s:o, s:o, s:o}", "branches", mb_output_texts(live), "closed",
                                  mb_output_texts(closed), "reasons", mb_output_texts(reasons)));
    g_autofree char *links = live->len ? g_strjoinv(" < ", (char **)live->pdata) : g_strdup("none");
    mb_log(MB_LOG_INFO, "Chain: %s", links);
    for (guint i = 0; i < reasons->len; i++)
        mb_log(MB_LOG_INFO, "  %s", (const char *)reasons->pdata[i]);
}

static bool show_manifests(MbInvocation *invocation, const MbProject *project, GError **error)
{
    MbOid tip = MB_NO_OID;
    if (project->default_branch && !mb_repo_branch_tip(project->repo, project->default_branch, &tip, error))
        return false;
    g_autoptr(MbManifests) reader = mb_manifests_new(project->repo, project->config);
    g_autoptr(GPtrArray) found = mb_oid_is_set(tip) ? mb_manifests_list(reader, tip, error) : g_ptr_array_new();
    if (!found)
        return false;

    json_t *list = json_array();
    json_object_set_new(invocation->output, "manifests", list);
    mb_log(MB_LOG_INFO, "Manifests on the default branch:");
    guint shown = 0;
    guint hidden = 0;
    for (guint i = 0; i < found->len; i++) {
        const MbManifest *manifest = found->pdata[i];
        guint count = manifest->dependencies->len;
        if (!count && !manifest->refresh && !manifest->fault)
            continue;
        json_array_append_new(list, json_pack("{s:o, s:i, s:b, s:o}", "path", mb_output_text(manifest->path),
                                              "dependencies", (int)count, "lock_file", manifest->refresh != NULL,
                                              "fault", mb_output_text(manifest->fault)));
        if (manifest->fault)
            mb_log(MB_LOG_INFO, "  %s cannot be read: %s", manifest->path, manifest->fault);
        else if (shown++ >= MANIFESTS_SHOWN)
            hidden++;
        else if (manifest->refresh)
            mb_log(MB_LOG_INFO, "  %s (a lock file)", manifest->path);
        else
            mb_log(MB_LOG_INFO, "  %s (%u dependenc%s)", manifest->path, count, count == 1 ? "y" : "ies");
    }
    if (json_array_size(list) == 0)
        mb_log(MB_LOG_INFO, "  none");
    if (hidden)
        mb_log(MB_LOG_INFO, "  and %u more, which --json lists", hidden);
    return true;
}

/* @uncommitted is the file that has yet to reach the default branch, or NULL. */
static void show_next_steps(const MbProject *project, const MbChain *chain, const char *uncommitted)
{
    if (uncommitted && chain->forwards->len == 0)
        mb_log(MB_LOG_INFO, "History shows no forward merges. Once this file is committed, a server may start making "
                            "them; a project that cherry-picks needs no file.");
    mb_log(MB_LOG_INFO, "Next:");
    if (uncommitted)
        mb_log(MB_LOG_INFO, "  commit %s to %s%s", uncommitted,
               project->default_branch ? project->default_branch : "the default branch",
               project->remote_name ? ", and push it" : "");
    mb_log(MB_LOG_INFO, "  mergebot replay    see what it would have done with the past forward merges");
    mb_log(MB_LOG_INFO, "  mergebot doctor    check the credentials and the branches' rules");
}

static bool configure(MbInvocation *invocation, const MbProject *project, const MbChain *chain, GError **error)
{
    g_autofree char *work_tree = mb_invocation_find_work_tree(invocation);
    const char *committed = project->config->file;
    const char *existing = committed || !work_tree ? committed : mb_init_find_config(work_tree);
    const char *path = existing ? existing : mb_invocation_find_forge_kind(invocation)->config_path;
    g_autofree char *text = existing ? NULL : mb_init_draft(chain);
    bool writes = text && work_tree && !invocation->dry_run;
    if (writes && !mb_init_write(work_tree, path, text, error))
        return false;

    json_object_set_new(invocation->output, "configuration",
                        json_pack("{s:s, s:b, s:o}", "path", path, "written", writes, "text", mb_output_text(text)));
    if (existing) {
        mb_log(MB_LOG_INFO, "%s exists already, and was left as it is.", path);
    } else if (writes) {
        mb_log(MB_LOG_INFO, "Wrote %s.", path);
    } else {
        mb_log(MB_LOG_INFO, "Nothing was written. Save this as %s:", path);
        if (!invocation->json) {
            fputs(text, stdout);
            fflush(stdout);
        }
    }
    show_next_steps(project, chain, committed ? NULL : path);
    return true;
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    if (registers_app)
        return mb_init_app(invocation, error);
    if (mb_init_app_has_options() || invocation->config_file) {
        mb_fail(error, MB_ERROR_CONFIG, "%s; see 'mergebot init --help'",
                invocation->config_file ? "init takes no --config: it chooses the place, and --dry-run prints the file"
                                        : "that option goes with --app");
        return MB_EXIT_USAGE;
    }
    MbProject *project = mb_invocation_open_to_read(invocation, error);
    g_autoptr(MbChain) chain =
        project ? mb_survey_chain(project->repo, project->config, project->default_branch, error) : NULL;
    if (!chain)
        return MB_EXIT_FAILED;
    show_chain(invocation, chain);
    return show_manifests(invocation, project, error) && configure(invocation, project, chain, error) ? MB_EXIT_DONE
                                                                                                      : MB_EXIT_FAILED;
}

const MbCommand mb_command_init = {
    .name = "init",
    .arguments = "",
    .summary = "Show the chain and the manifests, and write a first configuration",
    .examples = "  mergebot init              write the file into this clone\n"
                "  mergebot init --dry-run    print it\n"
                "  mergebot init --app --org acme --webhook-url https://bot.example.com/webhook",
    .options = options,
    .run = run,
};
