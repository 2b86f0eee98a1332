/* Publishes a branch's next release.
 *
 * 1. Git and the forge hold all the state. Each run looks for the last step that took effect, and goes on from there.
 * 2. The run that makes a tag has checked its commit or, if that adds only the version and the changelog, its parent.
 *    A record in a message is never taken for a check that has passed: anyone can write one.
 * 3. Once the bot has made the tag, the release is decided: the remaining steps check nothing.
 * 4. A run makes at most one release. */
#include "bot/git/history.h"
#include "bot/jobs/forward.h"
#include "bot/jobs/release/publish/private.h"
#include "bot/jobs/release/tag.h"
#include "bot/sys/log.h"
#include "bot/sys/sign.h"

enum {
    ATTEMPT_LIMIT = 8
};

static void refusal_free(MbRefusal *refusal)
{
    g_free(refusal->cause);
    g_free(refusal->remedy);
    g_free(refusal);
}

void mb_publish_report_clear(MbPublishReport *report)
{
    g_clear_pointer(&report->result, mb_result_free);
    g_clear_pointer(&report->forwards, g_ptr_array_unref);
    g_clear_pointer(&report->refusals, g_ptr_array_unref);
    g_clear_pointer(&report->edition, mb_edition_free);
    g_clear_pointer(&report->url, g_free);
}

static void forget_refs(MbPublishing *self)
{
    mb_tag_style_clear(&self->style);
    g_clear_pointer(&self->tags, g_ptr_array_unref);
    g_clear_pointer(&self->chain, mb_chain_free);
}

static void publishing_clear(MbPublishing *self)
{
    forget_refs(self);
    g_free(self->head);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbPublishing, publishing_clear)

static bool observe(MbPublishing *self, GError **error)
{
    MbProject *project = self->project;
    forget_refs(self);
    if (!mb_repo_branch_tip(project->repo, self->branch.name, &self->branch.tip, error))
        return false;
    if (!mb_oid_is_set(self->branch.tip))
        return mb_fail(error, MB_ERROR_CONFIG, "there is no branch '%s'; check its name, or push it",
                       self->branch.name);
    self->tags = mb_repo_list_tags(project->repo, error);
    if (!self->tags)
        return false;
    self->style = mb_tag_style_find(project->config->release.tag, self->tags);
    self->chain = mb_survey_chain(project->repo, project->config, project->default_branch, error);
    return self->chain != NULL;
}

/* Returns whether the release may go on, and records what was overridden; or else sets the result. */
static bool passes(MbPublishing *self)
{
    MbPublishReport *report = self->report;
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (guint i = 0; i < report->refusals->len; i++) {
        const MbRefusal *refusal = report->refusals->pdata[i];
        g_string_append_printf(reasons, "%s%s", i > 0 ? "; " : "", refusal->cause);
        if (self->options.force)
            mb_edition_add_forced(report->edition, refusal->cause);
    }
    if (self->options.force && report->edition->forced->len == 0)
        mb_edition_add_forced(report->edition, "no check had failed");
    if (self->options.force || report->refusals->len == 0)
        return true;
    mb_result_set(report->result, MB_STATUS_CONFLICT, MB_NO_OID, "refused: %s", reasons->str);
    return false;
}

/* Checks a release commit that has landed. One that cannot pass is given up for a tip that does. */
static bool check_landed(MbPublishing *self, MbOid passed, MbProgress *progress, MbOid *id, GError **error)
{
    MbPublishReport *report = self->report;
    g_autoptr(MbCommit) commit = mb_commit_read(self->project->repo, *id, error);
    bool is_bare = false;
    if (!commit || !mb_publish_is_bare(self, commit, &is_bare, error))
        return false;
    MbOid checked = is_bare ? commit->parents[0] : *id;
    if (!mb_oid_equal(checked, passed) && !mb_publish_check(self, checked, error))
        return false;
    if (report->refusals->len == 0 || self->options.force || mb_oid_equal(*id, self->branch.tip))
        return true;

    g_autoptr(GPtrArray) refusals = report->refusals;
    report->refusals = g_ptr_array_new_with_free_func((GDestroyNotify)refusal_free);
    if (!mb_publish_check(self, self->branch.tip, error))
        return false;
    if (report->refusals->len > 0) {
        g_ptr_array_unref(report->refusals);
        report->refusals = g_steal_pointer(&refusals);
        return true;
    }
    mb_log(MB_LOG_WARNING, "the release commit %.12s does not pass the checks, so the tip is released instead",
           id->hex);
    g_ptr_array_set_size(report->edition->forced, 0);
    *progress = MB_PROGRESS_NONE;
    *id = self->branch.tip;
    return true;
}

/* A key that is of no use should stop the run before the release commit lands. */
static bool try_key(const char *key, GError **error)
{
    g_autofree char *signature = key ? mb_sign(key, "mergebot tries this key\n", error) : NULL;
    return !key || signature;
}

/* Stores the commit to tag, once it is on the branch and has passed; else none, and the result says why. */
static bool reach_commit(MbPublishing *self, MbOid *commit, GError **error)
{
    MbResult *result = self->report->result;
    MbOid passed = MB_NO_OID;
    *commit = MB_NO_OID;
    for (int attempt = 0; attempt < ATTEMPT_LIMIT; attempt++) {
        MbProgress progress;
        MbOid found;
        if (!observe(self, error) || !mb_publish_find_progress(self, &progress, &found, error) ||
            ((progress == MB_PROGRESS_NONE || progress == MB_PROGRESS_UNCHECKED) &&
             !mb_publish_check(self, found, error)) ||
            (progress == MB_PROGRESS_COMMITTED && !check_landed(self, passed, &progress, &found, error)))
            return false;
        if (progress != MB_PROGRESS_TAGGED && !passes(self))
            return true;
        if (progress == MB_PROGRESS_NONE && (!try_key(self->options.key, error) || !mb_publish_deliver(self, error)))
            return false;

        bool has_landed = progress == MB_PROGRESS_NONE && mb_status_has_landed(result->status);
        if (progress != MB_PROGRESS_NONE || result->status == MB_STATUS_UP_TO_DATE ||
            (has_landed && self->project->dry_run)) {
            *commit = has_landed ? result->commit : found;
            return true;
        }
        if (!has_landed && result->status != MB_STATUS_AGAIN)
            return true;
        passed = found;
        if (!has_landed && !mb_remote_fetch(self->project->remote, error))
            return false;
    }
    return mb_fail(error, MB_ERROR_GIT, "'%s' keeps moving; run again", self->branch.name);
}

static bool forward(MbPublishing *self, GError **error)
{
    MbProject *project = self->project;
    bool is_planned = project->dry_run && !mb_oid_is_set(self->report->commit);
    g_autofree char *why = NULL;
    if (!observe(self, error)) /* the new tag may have closed a line */
        return false;
    g_autoptr(MbRoute) route = mb_publish_find_route(self, self->branch.name, &why);
    if (!route)
        mb_log(MB_LOG_WARNING, "the release is not forwarded: %s", why);
    for (guint i = 0; route && is_planned && i < route->hops->len; i++)
        mb_log(MB_LOG_INFO, "Would forward it into %s.", ((const MbHop *)route->hops->pdata[i])->target);
    if (route && !is_planned)
        g_ptr_array_extend_and_steal(self->report->forwards, mb_forward(project, route, (MbForwardOptions){ 0 }));
    return true;
}

static void conclude(MbPublishing *self, bool is_tag_new, bool is_release_new)
{
    const MbPublishReport *report = self->report;
    const MbEdition *edition = report->edition;
    if (!is_tag_new && !is_release_new) {
        mb_result_set(report->result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "%s is released already", edition->tag);
        return;
    }
    const char *kind = !mb_version_is_final(edition->version) ? "a pre-release"
                       : report->is_latest                    ? "the latest release"
                                                              : "a release of an older line";
    mb_result_set(report->result, MB_STATUS_MERGED, self->project->dry_run ? MB_NO_OID : report->commit,
                  "%s%s as %s%s%s%s", self->project->dry_run ? "would be " : "",
                  self->project->forge ? "published" : "tagged", kind, edition->forced->len > 0 ? ", with --force" : "",
                  report->url ? ": " : "", report->url ? report->url : "");
}

static bool finish(MbPublishing *self, MbOid commit, const GPtrArray *assets, GError **error)
{
    MbProject *project = self->project;
    MbPublishReport *report = self->report;
    g_autofree char *message = mb_edition_write(report->edition);
    const MbTag tag = { report->edition->tag, commit, message, self->options.key };
    bool is_tag_new = false;
    bool is_release_new = false;
    if (!mb_publish_tidy(self, error) || !mb_release_tag(project, &tag, &is_tag_new, error))
        return false;
    report->commit = project->dry_run && is_tag_new ? MB_NO_OID : commit;
    if (project->forge && !mb_publish_on_forge(self, commit, assets, &is_release_new, error))
        return false;
    conclude(self, is_tag_new, is_release_new);
    return forward(self, error);
}

bool mb_publish(MbProject *project, MbPublishOptions options, MbPublishReport *report, GError **error)
{
    *report = (MbPublishReport){ .result = mb_result_new("release", options.branch),
                                 .forwards = g_ptr_array_new_with_free_func((GDestroyNotify)mb_result_free),
                                 .refusals = g_ptr_array_new_with_free_func((GDestroyNotify)refusal_free) };
    g_auto(MbPublishing) self = { .project = project,
                                  .options = options,
                                  .report = report,
                                  .branch = { .name = options.branch },
                                  .head = g_strconcat(MB_BOT_BRANCH_PREFIX "publish/", options.branch, NULL) };
    g_autoptr(GPtrArray) assets = mb_publish_open_assets(options.assets, error);
    if (!assets)
        return false;
    if (assets->len > 0 && !project->forge)
        return mb_fail(error, MB_ERROR_CONFIG, "assets need a forge, and this repository has none; leave them out");

    MbOid commit;
    if (!reach_commit(&self, &commit, error))
        return false;
    report->is_latest = mb_edition_is_newest(report->edition, &self.style);
    if (project->dry_run)
        report->result->commit = MB_NO_OID;
    return !mb_oid_is_set(commit) || finish(&self, commit, assets, error);
}
