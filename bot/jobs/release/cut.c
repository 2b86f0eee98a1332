/* Opens the next line: a new version branch, and the versions on both sides of the cut.
 *
 * 1. The branch comes first, with a commit that records the cut. Every later step can be worked out from git, so a run
 *    that was stopped is finished by the next.
 * 2. A branch that exists is never moved: its change is proposed.
 * 3. What the new branch changes beside a trunk is marked release-only, so that no forward takes it there. */
#include "bot/jobs/release/cut_private.h"

#include "bot/forge/retarget.h"
#include "bot/jobs/deliver.h"
#include "bot/jobs/retry.h"
#include "bot/jobs/survey/tree_version.h"
#include "rules/text.h"

enum {
    LEFT_SHOWN = 50
};

static void edit_free(MbCutEdit *edit)
{
    g_free(edit->branch);
    mb_bump_free(edit->bump);
    g_free(edit);
}

static MbCut *cut_new(void)
{
    MbCut *cut = g_new(MbCut, 1);
    *cut = (MbCut){ .results = g_ptr_array_new_with_free_func((GDestroyNotify)mb_result_free),
                    .edits = g_ptr_array_new_with_free_func((GDestroyNotify)edit_free),
                    .notes = g_ptr_array_new_with_free_func(g_free),
                    .retargeted = g_array_new(false, false, sizeof(int64_t)) };
    return cut;
}

void mb_cut_free(MbCut *cut)
{
    if (!cut)
        return;
    mb_cut_plan_free(cut->plan);
    g_ptr_array_unref(cut->results);
    g_ptr_array_unref(cut->edits);
    g_ptr_array_unref(cut->notes);
    g_array_unref(cut->retargeted);
    g_free(cut->tag);
    g_free(cut);
}

static void cutting_clear(MbCutting *self)
{
    mb_cut_free(self->cut);
    mb_chain_free(self->chain);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbCutting, cutting_clear)

static bool check_options(const MbCutting *self, GError **error)
{
    const MbCutPlan *plan = self->cut->plan;
    const char *present = self->project->default_branch;
    if (!self->options.moves_default && !self->options.retargets)
        return true;
    const char *option = self->options.moves_default ? "--move-default" : "--retarget";
    if (!self->project->forge)
        return mb_fail(error, MB_ERROR_CONFIG, "%s needs a forge, and this repository has none; leave it out", option);
    if (plan->moves_trunk)
        return mb_fail(error, MB_ERROR_CONFIG, "%s has nothing to do, since development stays on '%s'; leave it out",
                       option, plan->source);
    /* The settings come from the default branch, so it must not pass to one that any writer could have pushed. */
    if (self->options.moves_default && g_strcmp0(present, plan->source) != 0 && g_strcmp0(present, plan->branch) != 0)
        return mb_fail(error, MB_ERROR_CONFIG,
                       "--move-default only follows a cut from the default branch, and '%s' is not that; move it in "
                       "the repository's settings",
                       plan->source);
    return true;
}

/* A branch that does not exist has no rules to read, so the newest of its kind stands in for it. */
static bool check_review(const MbCutting *self, GError **error)
{
    MbProject *project = self->project;
    const MbCutPlan *plan = self->cut->plan;
    const MbLink *sibling = mb_cut_find_ends(self->chain).newest;
    if (!project->forge || plan->exists || !plan->moves_trunk || !sibling ||
        project->config->forward.bypass == MB_BYPASS_ALWAYS)
        return true;
    g_auto(MbProtection) target = { 0 };
    g_auto(MbProtection) source = { 0 };
    if (!mb_forge_read_protection(project->forge, sibling->name, true, &target, error))
        return false;
    if (!mb_protection_needs_source(&target, MB_BYPASS_PROTECTED_SOURCE))
        return true;
    if (!mb_forge_read_protection(project->forge, plan->source, true, &source, error))
        return false;
    source.anyone_may_create = false; /* the trunk is no newcomer */
    return mb_protection_is_as_strict(&source, &target) ||
           mb_fail(error, MB_ERROR_CONFIG,
                   "'%s' is less protected than '%s', so cutting '%s' would take its commits past review; protect it "
                   "alike, set forward.bypass to always, or create the branch yourself and run this again",
                   plan->source, sibling->name, plan->branch);
}

static const MbCutEdit *rewrite(MbCutting *self, const char *branch, MbBumpQuery query, GError **error)
{
    MbBump *bump = mb_bump(self->project->repo, self->project->config, query, error);
    if (!bump)
        return NULL;
    const MbCutEdit edit = { g_strdup(branch), query.commit, bump };
    g_ptr_array_add(self->cut->edits, g_memdup2(&edit, sizeof edit));
    return self->cut->edits->pdata[self->cut->edits->len - 1];
}

static MbResult *add_result(MbCutting *self, const char *target)
{
    MbResult *result = mb_result_new(self->cut->plan->source, target);
    g_ptr_array_add(self->cut->results, result);
    return result;
}

/* Whether it changes the version, and not only the refs of a branch that keeps the trunk's. */
static bool is_bump(const MbCutPlan *plan, const MbCutEdit *edit)
{
    return !plan->moves_trunk || g_str_equal(edit->branch, plan->source);
}

static bool is_release_only(const MbCutPlan *plan, const MbCutEdit *edit)
{
    return !is_bump(plan, edit) && edit->bump->paths->len > 0;
}

static char *write_title(const MbCutPlan *plan, const MbCutEdit *edit)
{
    if (is_bump(plan, edit))
        return mb_cut_title(plan);
    /* A squash may keep nothing but the title. */
    return g_strdup_printf("Prepare %s%s", plan->branch, is_release_only(plan, edit) ? " [release only]" : "");
}

static char *write_message(const MbCutPlan *plan, const MbCutEdit *edit)
{
    g_autofree char *title = write_title(plan, edit);
    g_autofree char *trailer = mb_cut_trailer(plan->branch, plan->to);
    return g_strconcat(title, "\n\n", is_release_only(plan, edit) ? "Release-Only: true\n" : "", trailer, NULL);
}

static char *write_summary(const MbCutPlan *plan, const MbCutEdit *edit)
{
    guint count = edit->bump->paths->len;
    g_autofree char *files = g_strdup_printf("%u file%s", count, count == 1 ? "" : "s");
    if (is_bump(plan, edit))
        return g_strdup_printf("%s becomes %s in %s", plan->from, plan->to, files);
    return count ? g_strdup_printf("it keeps %s, and refers to itself in %s", plan->from, files)
                 : g_strdup_printf("it keeps %s", plan->from);
}

static char *write_body(const MbCutPlan *plan, const MbCutEdit *edit, const char *summary)
{
    g_autofree char *branch = mb_text_code(plan->branch);
    g_autofree char *source = mb_text_code(plan->source);
    g_autofree char *what = mb_text_prose(summary);
    GString *body = g_string_new(NULL);
    g_string_printf(body, "%s has been cut from %s: %s.\n\n", branch, source, what);
    const GPtrArray *left = edit->bump->left;
    if (left->len > 0)
        g_string_append(body, "### Left as they are\n\n");
    for (guint i = 0; i < MIN(left->len, LEFT_SHOWN); i++) {
        const MbLeft *match = left->pdata[i];
        g_autofree char *path = mb_text_code(match->path);
        g_autofree char *text = mb_text_code(match->text);
        g_string_append_printf(body, "- %s, line %u (%s): %s\n", path, match->line, match->why, text);
    }
    if (left->len > LEFT_SHOWN)
        g_string_append_printf(body, "- and %u more\n", left->len - LEFT_SHOWN);
    if (is_release_only(plan, edit))
        g_string_append(body, "\nRelease-Only: true\n");
    return g_string_free(body, false);
}

/* A head with people's commits is never rewritten, so it cannot take another VERSION. */
static bool check_kept_head(const MbCutting *self, const MbProposal *proposal, GError **error)
{
    if (!proposal->has_people || !self->options.version)
        return true;
    g_autofree char *kept = NULL;
    if (!mb_tree_version(self->project->repo, proposal->head_tip, &kept, error))
        return false;
    const MbNumber line = mb_number_minor_line(mb_number_parse(self->cut->plan->to, "."));
    return !kept || mb_number_covers(line, mb_number_parse(kept, ".")) ||
           mb_fail(error, MB_ERROR_CONFIG,
                   "people have added commits to '%s', which moves on to %s; change the version there by hand",
                   proposal->head, kept);
}

/* Proposes @edit; without one, or with an empty one, clears away the proposal that there was. */
static bool propose(MbCutting *self, MbTip target, const MbCutEdit *edit, MbResult *result, GError **error)
{
    const MbCutPlan *plan = self->cut->plan;
    bool is_needed = edit && edit->bump->paths->len > 0;
    g_autofree char *head = mb_cutting_head(plan->branch, target.name);
    const MbProposalQuery query = { head, target.name, target.tip, target.tip, "", !is_needed };
    g_autoptr(MbProposal) proposal = mb_proposal_observe(self->project, query, error);
    if (!proposal)
        return false;
    if (!is_needed)
        return mb_proposal_withdraw(proposal, "Closed: this change has arrived by another route.", error);
    if (is_bump(plan, edit) && !check_kept_head(self, proposal, error))
        return false;

    g_autofree char *title = write_title(plan, edit);
    g_autofree char *message = write_message(plan, edit);
    g_autofree char *summary = write_summary(plan, edit);
    g_autofree char *body = write_body(plan, edit, summary);
    const MbChange change = { .certainty = MB_LIKELY,
                              .source = target.name,
                              .source_tip = target.tip,
                              .tree = edit->bump->tree,
                              .title = title,
                              .body = body,
                              .message = message,
                              .reason = summary };
    return mb_deliver(proposal, &change, result, error);
}

/* Where rules keep the bot's commit off a new branch, the branch starts bare and that commit is proposed. */
static bool create_branch(MbCutting *self, const MbCutEdit *edit, MbResult *result, GError **error)
{
    const MbCutPlan *plan = self->cut->plan;
    g_autofree char *message = write_message(plan, edit);
    const MbOid parents[] = { self->source_tip, MB_NO_OID };
    g_auto(MbPush) push = { 0 };
    MbOid tip;
    if (!mb_project_commit(self->project, edit->bump->tree, parents, message, &tip, error) ||
        !mb_project_push(self->project, plan->branch, MB_NO_OID, tip, &push, error))
        return false;
    bool starts_bare = push.outcome == MB_PUSH_REFUSED && !mb_protection_advise(push.reason);
    if (starts_bare) {
        mb_push_clear(&push);
        tip = self->source_tip;
        if (!mb_project_push(self->project, plan->branch, MB_NO_OID, tip, &push, error))
            return false;
    }
    if (push.outcome == MB_PUSH_MOVED)
        return mb_result_set(result, MB_STATUS_AGAIN, MB_NO_OID, "'%s' has just been created", plan->branch);
    if (push.outcome == MB_PUSH_REFUSED) {
        const char *advice = mb_protection_advise(push.reason);
        return mb_fail(error, MB_ERROR_FORGE, "cannot create '%s': %s (%s)", plan->branch,
                       advice ? advice : "let the bot create it, or create it yourself and run this again",
                       push.reason);
    }
    self->branch_tip = tip;
    g_autofree char *summary = write_summary(plan, edit);
    mb_result_set(result, MB_STATUS_MERGED, tip, "a new branch: %s", summary);
    return !starts_bare || propose(self, (MbTip){ plan->branch, tip }, edit, result, error);
}

static bool rewrite_branch(MbCutting *self, const MbCutEdit **edit, GError **error)
{
    const MbCutPlan *plan = self->cut->plan;
    if (plan->exists && (plan->moves_trunk ? self->is_recorded : plan->is_open))
        return true;
    const MbBumpQuery query = { .commit = plan->exists ? self->branch_tip : self->source_tip,
                                .from = plan->from,
                                .to = plan->moves_trunk ? plan->from : plan->to,
                                .old_branch = plan->source,
                                .new_branch = plan->branch };
    return (*edit = rewrite(self, plan->branch, query, error)) != NULL;
}

static bool rewrite_trunk(MbCutting *self, const MbCutEdit **edit, GError **error)
{
    const MbCutPlan *plan = self->cut->plan;
    if (!plan->moves_trunk || plan->is_open)
        return true;
    const MbBumpQuery query = { .commit = self->source_tip, .from = plan->from, .to = plan->to };
    *edit = rewrite(self, plan->source, query, error);
    return *edit &&
           ((*edit)->bump->paths->len > 0 ||
            mb_fail(error, MB_ERROR_CONFIG, "nothing on '%s' would change from %s to %s; check release.rewrite",
                    plan->source, plan->from, plan->to));
}

static bool make_branch(MbCutting *self, const MbCutEdit *edit, GError **error)
{
    const MbCutPlan *plan = self->cut->plan;
    MbResult *result = add_result(self, plan->branch);
    if (!plan->exists && edit)
        return create_branch(self, edit, result, error);
    mb_result_set(result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "it has been cut already");
    return propose(self, (MbTip){ plan->branch, self->branch_tip }, edit, result, error);
}

static bool move_trunk(MbCutting *self, const MbCutEdit *edit, GError **error)
{
    const MbCutPlan *plan = self->cut->plan;
    MbResult *result = add_result(self, plan->source);
    if (g_str_equal(plan->from, plan->to))
        mb_result_set(result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "it declares no version to move on");
    else
        mb_result_set(result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "it is at %s already", plan->to);
    return propose(self, (MbTip){ plan->source, self->source_tip }, edit, result, error);
}

static bool move_default(MbCutting *self, GError **error)
{
    MbProject *project = self->project;
    const char *branch = self->cut->plan->branch;
    if (g_strcmp0(project->default_branch, branch) != 0 && !project->dry_run &&
        !mb_forge_set_default_branch(project->forge, branch, error))
        return false;
    mb_reasons_add(self->cut->notes, "The default branch %s %s.", project->dry_run ? "would be" : "is", branch);
    return true;
}

static MbResult *get_last_result(const MbCut *cut)
{
    return cut->results->len ? cut->results->pdata[cut->results->len - 1] : NULL;
}

/* Fails before the first write. What goes wrong later is left in @retry, for the last result. */
static bool change_branches(MbCutting *self, MbRetry *retry, GError **error)
{
    const MbCutEdit *branch_edit = NULL;
    const MbCutEdit *trunk_edit = NULL;
    if (!check_options(self, error) || !check_review(self, error) || !rewrite_branch(self, &branch_edit, error) ||
        !rewrite_trunk(self, &trunk_edit, error))
        return false;
    if (make_branch(self, branch_edit, &retry->error) && self->cut->plan->moves_trunk &&
        get_last_result(self->cut)->status != MB_STATUS_AGAIN)
        move_trunk(self, trunk_edit, &retry->error);
    return true;
}

static void follow_up(MbCutting *self, GError **error)
{
    const MbCutOptions *options = &self->options;
    const MbCutPlan *plan = self->cut->plan;
    if (plan->exists && plan->is_open)
        mb_reasons_add(self->cut->notes, "%s is the latest cut. To open another line, give a newer VERSION.",
                       plan->branch);
    if (mb_cutting_redirect_forwards(self, error) && (!options->tags_alpha || mb_cutting_tag_alpha(self, error)) &&
        (!options->moves_default || move_default(self, error)) && options->retargets)
        mb_cutting_retarget_pulls(self, error);
}

MbCut *mb_cut(MbProject *project, MbCutOptions options, GError **error)
{
    for (MbRetry retry = { .project = project };;) {
        g_auto(MbCutting) self = { .project = project, .options = options, .cut = cut_new() };
        if (!mb_cutting_observe(&self, error) || !change_branches(&self, &retry, error))
            return NULL;
        if (mb_retry_again(&retry, get_last_result(self.cut)))
            continue;
        if (get_last_result(self.cut)->status != MB_STATUS_FAILED)
            follow_up(&self, error);
        for (guint i = 0; project->dry_run && i < self.cut->results->len; i++)
            ((MbResult *)self.cut->results->pdata[i])->commit = MB_NO_OID;
        return g_steal_pointer(&self.cut);
    }
}
