/* Works out the revert on one branch, offers it, and tells the original pull request. */
#include "bot/git/history.h"
#include "bot/jobs/comment.h"
#include "bot/jobs/conflict_report.h"
#include "bot/jobs/deliver.h"
#include "bot/jobs/revert/private.h"
#include "bot/sys/log.h"
#include "rules/resolve/release_only.h"
#include "rules/resolve/report.h"
#include "rules/revert/message.h"
#include "rules/revert/words.h"
#include "rules/text.h"

enum {
    SIGN_OFF_SAMPLE = 30 /* commits */
};

typedef struct {
    const MbRevert *revert;
    const MbRevertBranch *branch;
    MbProposal *proposal;
    MbRevertWords words;
    MbResult *result;
} Offer;

/* The head is named after the commits, so that a pull request's number and its commit lead to the same one. */
static MbProposal *observe(const MbRevert *revert, const MbRevertBranch *branch, GError **error)
{
    const MbPastChange *change = revert->change;
    g_autofree char *count = mb_change_is_rebased(change) ? g_strdup_printf("-%u", change->parts->len) : g_strdup("");
    g_autofree char *head = g_strdup_printf(MB_REVERT_PREFIX "%.12s%s--%s", change->last->id.hex, count, branch->name);
    bool is_gone = branch->trace->presence != MB_PRESENCE_HELD;
    const MbProposalQuery query = { head, branch->name, branch->tip, branch->tip, "", is_gone };
    return mb_proposal_observe(revert->project, query, error);
}

static bool wants_sign_off(const MbProject *project, MbOid tip, bool *wants, GError **error)
{
    *wants = project->config->revert.sign_off == MB_SIGN_OFF_ALWAYS;
    if (project->config->revert.sign_off != MB_SIGN_OFF_AUTO)
        return true;
    g_autoptr(GPtrArray) commits =
        mb_history_list(project->repo, (MbRange){ .tip = tip, .limit = SIGN_OFF_SAMPLE }, error);
    guint counted = 0;
    guint signed_off = 0;
    for (guint i = 0; commits && i < commits->len; i++) {
        const MbCommit *commit = commits->pdata[i];
        counted += commit->parent_count == 1;
        signed_off += commit->parent_count == 1 && mb_message_is_signed_off(commit->message);
    }
    *wants = signed_off > 0 && 2 * signed_off >= counted;
    return commits != NULL;
}

/* Whether a forward merge could carry on a revert that was asked for on one branch only. */
static bool must_stay(const MbRevert *revert, const char *branch)
{
    int index = mb_chain_find(revert->chain, branch);
    return revert->options.branch && index >= 0 && (guint)index + 1 < revert->chain->links->len;
}

static MbResolution *resolve(const MbProject *project, MbRevertBranch *branch, GError **error)
{
    const MbTrace *trace = branch->trace;
    MbTip source = { .name = "the revert" };
    const MbOid parents[] = { trace->after, MB_NO_OID };
    if (!mb_commit_write_throwaway(project->repo, trace->before, parents, &source.tip, error))
        return NULL;
    MbMerge *undoing = mb_merge_against(project->repo, trace->after, branch->tip, trace->before, error);
    if (!undoing)
        return NULL;
    return mb_resolve(project->repo, project->config, undoing, (MbTip){ branch->name, branch->tip }, source, error);
}

/* There is nothing to open a pull request with, so a person gets the commands. */
static bool ask_for_repair(Offer *offer, const MbResolution *resolution, GError **error)
{
    const MbProject *project = offer->revert->project;
    const MbProposal *proposal = offer->proposal;
    const MbTrace *trace = offer->branch->trace;
    g_autoptr(MbCommit) after = mb_commit_read(project->repo, trace->after, error);
    if (!after)
        return false;
    const MbRevertByHand how = { .before = trace->before,
                                 .after = trace->after,
                                 .is_plain = after->parent_count == 1 && mb_oid_equal(after->parents[0], trace->before),
                                 .tip = offer->branch->tip,
                                 .remote = project->remote_name,
                                 .push_to = project->forge ? proposal->head : proposal->target,
                                 .replaced = project->forge ? proposal->head_tip : MB_NO_OID };
    offer->result->commands = mb_revert_write_commands(&offer->words, how);
    g_autofree char *summary = mb_conflict_summary(&(MbConflict){ .merge = resolution->merge });
    return mb_result_set(offer->result, MB_STATUS_CONFLICT, MB_NO_OID, "%s%s", summary,
                         project->forge ? "; revert it by hand, then ask again for the pull request" : "");
}

/* Returns why a person has to look at it even if landing was asked for, as a phrase; or NULL. */
static char *find_doubt(const Offer *offer, const MbResolution *resolution)
{
    if (offer->proposal->has_people)
        return g_strdup("with people's changes");
    /* The rules are certain about two lines of development, and not about one that is run backwards. */
    if (resolution->hunks->len > 0)
        return mb_report_summary(resolution->hunks);
    if (offer->branch->trace->is_in_doubt)
        return g_strdup("what came to this branch may be more or less than the change");
    return offer->branch->is_frozen ? g_strdup_printf("'%s' is frozen", offer->branch->name) : NULL;
}

static bool deliver(Offer *offer, const MbResolution *resolution, GError **error)
{
    const MbRevert *revert = offer->revert;
    MbProposal *proposal = offer->proposal;
    g_autofree char *markdown = proposal->has_people ? g_strdup("") : mb_report_markdown(resolution->hunks);
    g_autofree char *plain = mb_report_plain(resolution->hunks);
    g_autofree char *title = mb_revert_write_title(&offer->words);
    g_autofree char *body = mb_revert_write_body(&offer->words, markdown);
    g_autofree char *message = mb_revert_write_message(&offer->words, plain);

    g_autofree char *doubt = find_doubt(offer, resolution);
    g_autoptr(GString) reason = g_string_new(NULL);
    g_string_printf(reason, "reverts %s%s", revert->name, offer->words.stays ? " here alone" : "");
    if (revert->release)
        g_string_append_printf(reason, ", which was released in %s", revert->release);
    if (doubt)
        g_string_append_printf(reason, "; %s", doubt);

    bool lands = revert->options.may_land && !doubt;
    const MbChange change = { .certainty = lands ? MB_CERTAIN : MB_LIKELY,
                              .source = proposal->target,
                              .source_tip = proposal->target_tip,
                              .tree = resolution->tree,
                              .title = title,
                              .body = body,
                              .message = message,
                              .reason = reason->str };
    return mb_deliver(proposal, &change, offer->result, error);
}

/* One comment for each revert and its reach. A locked conversation is no reason to keep a bad change in. */
static bool tell_original(const Offer *offer, GError **error)
{
    const MbProject *project = offer->revert->project;
    const MbResult *result = offer->result;
    const MbPull *original = offer->revert->change->pull;
    if (!original || project->dry_run || result->status == MB_STATUS_AGAIN || offer->proposal->declined)
        return true;
    g_autofree char *branch = mb_text_code(offer->branch->name);
    g_autofree char *what =
        offer->words.is_part ? g_strdup_printf("commit %s", offer->words.commit.hex) : g_strdup("this pull request");
    g_autofree char *news = NULL;
    if (result->status == MB_STATUS_CONFLICT) {
        g_autofree char *why = mb_text_prose(result->reason);
        g_autofree char *script = mb_text_block("sh", result->commands);
        news = g_strdup_printf("Reverting %s on %s needs a person: %s\n\n%s", what, branch, why, g_strchomp(script));
    } else if (result->pull_number) {
        news = g_strdup_printf("#%" G_GINT64_FORMAT " reverts %s on %s.", result->pull_number, what, branch);
    } else {
        news = g_strdup_printf("%s reverts %s on %s.", result->commit.hex, what, branch);
    }
    g_autofree char *notice = mb_revert_write_notice(&offer->words, news);
    g_autofree char *place = g_compute_checksum_for_string(G_CHECKSUM_SHA256, offer->proposal->head, -1);
    g_autofree char *marker = g_strdup_printf("<!-- mergebot:revert %.12s %" G_GINT64_FORMAT "%s -->", place,
                                              result->pull_number, offer->words.stays ? " alone" : "");
    g_autoptr(GError) fault = NULL;
    if (mb_comment_once(project->forge, original, notice, marker, false, &fault))
        return true;
    if (fault->code == MB_ERROR_FORGE) {
        mb_log(MB_LOG_WARNING, "cannot tell #%" G_GINT64_FORMAT ": %s", original->number, fault->message);
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

/* Stores in @landed the revert that was offered on this branch: its pull request's head or, after a bare push, the
 * branch's tip. Leaves it without a commit if the change went out by another route. */
static bool find_landed(const Offer *offer, MbResult *landed, GError **error)
{
    const MbProject *project = offer->revert->project;
    const MbRevertBranch *branch = offer->branch;
    g_autoptr(GPtrArray) pulls = mb_forge_find_pulls(project->forge, offer->proposal->head, branch->name, error);
    for (guint i = 0; pulls && i < pulls->len; i++) {
        const MbPull *pull = pulls->pdata[i];
        bool has_landed = false;
        if (!mb_history_contains(project->repo, branch->tip, pull->head_commit, &has_landed, error))
            return false;
        if (has_landed) {
            landed->commit = pull->head_commit;
            landed->pull_number = pull->number;
            return true;
        }
    }
    if (project->config->forward.via == MB_VIA_PUSH && mb_oid_equal(branch->trace->undoer, branch->tip))
        landed->commit = branch->tip;
    return pulls != NULL;
}

/* The run that landed the revert may have ended before it told of that. */
static bool tell_of_landed(Offer offer, GError **error)
{
    const MbRevert *revert = offer.revert;
    if (!revert->options.may_land || !revert->change->pull || revert->project->dry_run)
        return true;
    g_autoptr(MbResult) landed = offer.result = mb_result_new(revert->name, offer.branch->name);
    landed->status = MB_STATUS_MERGED;
    if (!find_landed(&offer, landed, error))
        return false;
    if (!mb_oid_is_set(landed->commit))
        return true;
    g_autoptr(MbCommit) commit = mb_commit_read(revert->project->repo, landed->commit, error);
    if (!commit || commit->parent_count != 1 || !mb_seal_is_intact(commit))
        return commit != NULL;
    offer.words.stays = mb_release_only_is_marked(commit->message);
    return tell_original(&offer, error);
}

static bool clear_up(const MbRevert *revert, const MbTrace *trace, MbProposal *proposal, MbResult *result,
                     GError **error)
{
    if (mb_oid_is_set(trace->undoer))
        mb_result_set(result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "%s is out already: %.12s reverted it", revert->name,
                      trace->undoer.hex);
    else
        mb_result_set(result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "%s is out already: a revert would change nothing",
                      revert->name);
    return proposal->has_people || mb_proposal_withdraw(proposal, "Closed: the change is out already.", error);
}

static MbRevertWords choose_words(const MbRevert *revert, const MbRevertBranch *branch)
{
    const MbPastChange *change = revert->change;
    return (MbRevertWords){ .title = change->title,
                            .number = change->number,
                            .is_part = change->is_part,
                            .commit = change->last->id,
                            .reason = revert->options.reason,
                            .asker = revert->options.asker,
                            .release = revert->release,
                            .branch = branch->name,
                            .undone = branch->trace->carriers,
                            .stays = must_stay(revert, branch->name) };
}

bool mb_revert_offer(const MbRevert *revert, MbRevertBranch *branch, MbResult *result, GError **error)
{
    const MbProject *project = revert->project;
    g_autoptr(MbProposal) proposal = observe(revert, branch, error);
    if (!proposal)
        return false;
    Offer offer = { revert, branch, proposal, choose_words(revert, branch), result };
    if (branch->trace->presence != MB_PRESENCE_HELD)
        return clear_up(revert, branch->trace, proposal, result, error) && tell_of_landed(offer, error);

    bool signs_off = false;
    g_autoptr(MbResolution) resolution = resolve(project, branch, error);
    g_autoptr(MbCommit) tip = resolution ? mb_commit_read(project->repo, branch->tip, error) : NULL;
    if (!tip || !wants_sign_off(project, branch->tip, &signs_off, error))
        return false;
    for (guint i = 0; i < resolution->merge->clashes->len; i++)
        g_ptr_array_add(result->conflicts, g_strdup(((MbClash *)resolution->merge->clashes->pdata[i])->path));

    g_autofree char *signer = signs_off ? mb_project_describe_author() : NULL;
    offer.words.signer = signer;
    /* Rules that settle every conflict for the branch have reverted nothing. */
    bool is_stuck = resolution->certainty == MB_UNSETTLED || mb_oid_equal(resolution->tree, tip->tree);
    if (is_stuck && !proposal->has_people ? !ask_for_repair(&offer, resolution, error)
                                          : !deliver(&offer, resolution, error))
        return false;
    return tell_original(&offer, error);
}
