/* `mergebot release publish`. */
#include <stdio.h>

#include "bot/cli/output.h"
#include "bot/jobs/release/publish.h"
#include "bot/sys/environment.h"
#include "bot/sys/log.h"
#include "rules/text.h"

static GStrv assets;
static char *key;
static gboolean force;

static const GOptionEntry options[] = {
    { "asset", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &assets, "Attach FILE to the release; may be repeated", "FILE" },
    { "key", 0, 0, G_OPTION_ARG_FILENAME, &key, "Sign the tag (default: MERGEBOT_SIGNING_KEY)", "FILE|ID" },
    { "force", 0, 0, G_OPTION_ARG_NONE, &force, "Publish although a check fails, and record that", NULL },
    G_OPTION_ENTRY_NULL,
};

static json_t *describe(const MbPublishReport *report)
{
    const MbEdition *edition = report->edition;
    json_t *refusals = json_array();
    for (guint i = 0; i < report->refusals->len; i++) {
        const MbRefusal *refusal = report->refusals->pdata[i];
        json_array_append_new(refusals,
                              json_pack("{s:s, s:o, s:o}", "check", refusal->check, "cause",
                                        mb_output_text(refusal->cause), "remedy", mb_output_text(refusal->remedy)));
    }
    return json_pack("{s:o, s:o, s:s?, s:o, s:b, s:b, s:o, s:o}", "version", mb_output_text(edition->version), "tag",
                     mb_output_text(edition->tag), "commit", mb_oid_is_set(report->commit) ? report->commit.hex : NULL,
                     "url", mb_output_text(report->url), "prerelease", !mb_version_is_final(edition->version), "latest",
                     report->is_latest, "refusals", refusals, "forced", mb_output_texts(edition->forced));
}

static void print_refusals(const MbPublishReport *report)
{
    for (guint i = 0; i < report->refusals->len; i++) {
        const MbRefusal *refusal = report->refusals->pdata[i];
        g_autofree char *cause = mb_text_line(refusal->cause);
        g_autofree char *remedy = mb_text_line(refusal->remedy);
        if (force)
            printf("  overridden: %s\n", cause);
        else
            printf("  %s; %s\n", cause, remedy);
    }
    if (report->refusals->len > 0 && !force)
        printf("To publish all the same, pass --force.\n");
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    MbProject *project = mb_invocation_open_project(invocation, error);
    if (!project)
        return MB_EXIT_FAILED;
    const MbPublishOptions wanted = { invocation->arguments[0], invocation->arguments[1],
                                      key ? key : mb_environment_get("MERGEBOT_SIGNING_KEY", NULL), assets, force };
    g_auto(MbPublishReport) report = { 0 };
    g_autoptr(GError) fault = NULL;
    if (!mb_publish(project, wanted, &report, &fault))
        mb_remote_note_failure(project->remote, fault);
    if (!report.edition) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return MB_EXIT_FAILED;
    }
    if (fault)
        mb_result_set_failure(report.result, fault);
    g_free(report.result->source);
    report.result->source = g_strdup(report.edition->tag);

    json_object_set_new(invocation->output, "release", describe(&report));
    mb_output_result(report.result, invocation);
    if (!invocation->json)
        print_refusals(&report);
    for (guint i = 0; i < report.forwards->len; i++)
        mb_output_result(report.forwards->pdata[i], invocation);
    if (report.result->status == MB_STATUS_WAITING || report.result->status == MB_STATUS_PROPOSED)
        mb_log(MB_LOG_INFO, "Nothing is tagged yet: run this again once the release commit is approved or merged.");

    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_ptr_array_add(own, report.result);
    return MAX(mb_exit_for_proposals(own), mb_exit_for_results(report.forwards));
}

const MbCommand mb_command_publish = {
    .name = "release publish",
    .arguments = "BRANCH [VERSION]",
    .least_arguments = 1,
    .most_arguments = 2,
    .summary = "Check a branch, then tag, publish and forward its next release",
    .examples = "  mergebot release publish branch-25.12 --dry-run         show the checks and the plan\n"
                "  mergebot release publish branch-25.12 25.12.0rc1        make a pre-release\n"
                "  mergebot release publish release/1.4 --asset app.tgz    attach a file",
    .options = options,
    .changes_branches = true,
    .run = run,
};
