/* `mergebot release notes`. */
#include "bot/jobs/release/notes.h"
#include "bot/cli/output.h"
#include "bot/jobs/survey.h"
#include "bot/sys/log.h"
#include "rules/compat/rule.h"

#include <stdio.h>

static char *version;
static gboolean with_older;

static const GOptionEntry notes_options[] = {
    { "for", 0, 0, G_OPTION_ARG_FILENAME, &version, "Write the notes of this version: up to its tag, if it has one",
      "VERSION" },
    { "with-older", 0, 0, G_OPTION_ARG_NONE, &with_older, "Also list what an older line has released", NULL },
    G_OPTION_ENTRY_NULL,
};

static json_t *describe_entry(const MbNotesEntry *entry, MbNotesLinks links)
{
    g_autofree char *url = mb_notes_link(entry, links);
    return json_pack("{s:o, s:o, s:o, s:b, s:o, s:o, s:s, s:o, s:o, s:o}", "title", mb_output_text(entry->title),
                     "type", mb_output_text(entry->type), "scope", mb_output_text(entry->scope), "breaking",
                     entry->is_breaking, "warning", mb_output_text(entry->warning), "pull_request",
                     entry->number ? json_integer(entry->number) : json_null(), "commit", entry->last->id.hex, "url",
                     mb_output_text(url), "authors", mb_output_texts(entry->authors), "labels",
                     entry->pull ? mb_output_texts(entry->pull->labels) : json_array());
}

static json_t *describe_groups(const MbNotes *notes)
{
    json_t *groups = json_array();
    for (guint i = 0; i < notes->groups->len; i++) {
        const MbNotesGroup *group = notes->groups->pdata[i];
        json_t *entries = json_array();
        for (guint j = 0; j < group->entries->len; j++)
            json_array_append_new(entries, describe_entry(group->entries->pdata[j], notes->links));
        json_array_append_new(groups,
                              json_pack("{s:o, s:o}", "heading", mb_output_text(group->heading), "entries", entries));
    }
    return groups;
}

static json_t *describe_blocks(const MbNotes *notes)
{
    json_t *blocks = json_array();
    for (guint i = 0; i < notes->blocks->len; i++) {
        const MbPinRule *rule = notes->blocks->pdata[i];
        json_array_append_new(blocks, json_pack("{s:o, s:o, s:o, s:o}", "block", mb_output_text(rule->value), "when",
                                                mb_output_text(rule->when ? rule->when->text : NULL), "reason",
                                                mb_output_text(rule->reason), "link", mb_output_text(rule->link)));
    }
    return blocks;
}

/* Sets the query's version, and its commit if that version has been released. */
static bool aim_at_version(MbRepo *repo, MbNotesQuery *query, GError **error)
{
    query->version = version + (*version == 'v');
    MbNumber number = mb_number_parse(query->version, ".");
    if (number.count < 2 || number.parts[number.count - 1] >= MB_PART_ANY)
        return mb_fail(error, MB_ERROR_CONFIG, "'%s' is no version; give one such as --for 1.2.0", version);
    g_autoptr(GPtrArray) releases = mb_survey_releases(repo, error);
    bool is_final = !query->version[strspn(query->version, "0123456789.")];
    for (guint i = 0; releases && is_final && i < releases->len; i++) {
        const MbRelease *release = releases->pdata[i];
        if (mb_number_covers(release->number, number) && mb_number_covers(number, release->number))
            query->commit = release->commit;
    }
    return releases != NULL;
}

static bool make_query(MbProject *project, const char *branch, MbNotesQuery *query, GError **error)
{
    *query = (MbNotesQuery){ .branch = branch ? branch : project->default_branch, .with_older = with_older };
    if (!query->branch)
        return mb_fail(error, MB_ERROR_CONFIG, "cannot tell which branch is the default one; name a branch");
    if (mb_branch_name_is_valid(query->branch) &&
        !mb_repo_branch_tip(project->repo, query->branch, &query->commit, error))
        return false;
    if (!mb_oid_is_set(query->commit))
        return mb_fail(error, MB_ERROR_CONFIG, "there is no branch '%s'; check the name, or push it", query->branch);
    return !version || aim_at_version(project->repo, query, error);
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    MbProject *project = mb_invocation_open_project(invocation, error);
    MbNotesQuery query;
    if (!project || !make_query(project, invocation->arguments[0], &query, error))
        return MB_EXIT_FAILED;
    g_autoptr(MbNotes) notes = mb_release_notes_read(project, query, error);
    if (!notes)
        return MB_EXIT_FAILED;

    g_autofree char *markdown = mb_notes_write(notes->groups, notes->blocks, notes->links);
    if (notes->groups->len == 0)
        mb_log(MB_LOG_INFO, "No changes to list on '%s'%s%s.", query.branch, notes->since ? " since " : "",
               notes->since ? notes->since : "");
    if (!invocation->json) {
        fputs(markdown, stdout);
        return MB_EXIT_DONE;
    }
    json_object_update_new(invocation->output,
                           json_pack("{s:o, s:s, s:o, s:o, s:o, s:o}", "branch", mb_output_text(query.branch), "commit",
                                     query.commit.hex, "since", mb_output_text(notes->since), "sections",
                                     describe_groups(notes), "incompatibilities", describe_blocks(notes), "markdown",
                                     mb_output_text(markdown)));
    return MB_EXIT_DONE;
}

const MbCommand mb_command_notes = {
    .name = "release notes",
    .arguments = "[BRANCH]",
    .least_arguments = 0,
    .most_arguments = 1,
    .summary = "Write the notes since a line's last release",
    .examples = "  mergebot release notes release/1.2\n"
                "  mergebot release notes --for 1.2.0          of a past release\n"
                "  mergebot release notes main --with-older --json",
    .options = notes_options,
    .run = run,
};
