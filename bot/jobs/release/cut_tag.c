/* Tags the first commit of the line that a cut opens, so that `git describe` counts from there. */
#include "bot/jobs/release/cut_private.h"

#include "bot/git/history.h"
#include "bot/git/tag.h"
#include "bot/jobs/survey/tree_version.h"

/* Stores the first commit with the next version that the line before it lacks; none while its bump is a proposal. */
static bool find_opening(const MbCutting *self, MbOid *opening, GError **error)
{
    MbRepo *repo = self->project->repo;
    const MbCutPlan *plan = self->cut->plan;
    const MbRange own = { .tip = plan->moves_trunk ? self->source_tip : self->branch_tip,
                          .hidden = { plan->moves_trunk ? self->branch_tip : self->source_tip },
                          .first_parent = true,
                          .parents_first = true };
    const MbNumber old_line = mb_number_minor_line(mb_number_parse(plan->from, "."));
    g_autoptr(GPtrArray) commits = mb_history_list(repo, own, error);
    *opening = MB_NO_OID;
    for (guint i = 0; commits && i < commits->len && !mb_oid_is_set(*opening); i++) {
        const MbCommit *commit = commits->pdata[i];
        g_autofree char *version = NULL;
        if (!mb_tree_version(repo, commit->tree, &version, error))
            return false;
        if (!mb_number_covers(old_line, mb_number_parse(version, ".")))
            *opening = commit->id;
    }
    return commits != NULL;
}

static bool push_tag(MbProject *project, const MbTag *tag, GError **error)
{
    g_autofree char *tagger = mb_project_describe_author();
    g_auto(MbPush) push = { 0 };
    MbOid id;
    if (!mb_tag_write(project->repo, tag, tagger, &id, error) ||
        !mb_remote_push_tag(project->remote, tag->name, id, &push, error))
        return false;
    return push.outcome != MB_PUSH_REFUSED ||
           mb_fail(error, MB_ERROR_FORGE, "cannot push the tag '%s': %s", tag->name, push.reason);
}

bool mb_cutting_tag_alpha(MbCutting *self, GError **error)
{
    MbProject *project = self->project;
    MbCut *cut = self->cut;
    if (g_str_equal(cut->plan->from, cut->plan->to)) {
        mb_reasons_add(cut->notes, "There is no alpha tag, since %s declares no version to move on to.",
                       cut->plan->source);
        return true;
    }
    MbOid opening;
    g_autoptr(GPtrArray) tags = mb_repo_list_tags(project->repo, error);
    if (!tags || !find_opening(self, &opening, error))
        return false;
    g_autofree char *name = mb_cut_alpha_tag(cut->plan->to, tags);
    bool stands = mb_refs_find(tags, name) != NULL;
    if (!stands && !mb_oid_is_set(opening)) {
        mb_reasons_add(cut->notes,
                       "The tag %s waits for the bump: merge it, then run 'mergebot release cut %s --alpha-tag'.", name,
                       cut->plan->to);
        return true;
    }
    if (!stands && project->dry_run) {
        mb_reasons_add(cut->notes, "The next line would start at the tag %s.", name);
        return true;
    }
    g_autofree char *message = g_strdup_printf("Start %s\n", cut->plan->to);
    if (!stands && !push_tag(project, &(MbTag){ name, opening, message, NULL }, error))
        return false;
    mb_reasons_add(cut->notes, "The next line starts at the tag %s.", name);
    cut->tag = g_steal_pointer(&name);
    return true;
}
