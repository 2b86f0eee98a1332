/* A change's `mergebot/…` branch together with its pull request. */
#include "bot/jobs/deliver/proposal.h"

#include "bot/git/history.h"
#include "bot/jobs/comment.h"
#include "bot/sys/log.h"
#include "bot/sys/pause.h"

enum {
    NAME_LIMIT = 20,
    MERGED_POLLS = 3,
    FINISHED_LIFETIME = 90 * 24 * 60 * 60,
};

void mb_proposal_free(MbProposal *proposal)
{
    if (!proposal)
        return;
    g_free(proposal->target);
    g_free(proposal->comment);
    g_free(proposal->head);
    g_free(proposal->hold);
    mb_pull_free(proposal->pull);
    mb_pull_free(proposal->declined);
    mb_pull_free(proposal->inherited);
    g_free(proposal);
}

bool mb_proposal_move_head(MbProposal *proposal, MbOid commit, bool *moved, GError **error)
{
    g_auto(MbPush) push = { 0 };
    if (!mb_oid_equal(proposal->head_tip, commit) &&
        !mb_project_push(proposal->project, proposal->head, proposal->head_tip, commit, &push, error))
        return false;
    if (push.outcome == MB_PUSH_REFUSED) {
        const char *advice = mb_protection_advise(push.reason);
        return mb_fail(error, MB_ERROR_FORGE, "cannot push '%s': %s (%s)", proposal->head,
                       advice ? advice : "let the bot create, force and delete " MB_BOT_BRANCH_PREFIX "… branches",
                       push.reason);
    }
    *moved = push.outcome == MB_PUSH_DONE;
    if (*moved)
        proposal->head_tip = commit;
    return true;
}

/* A branch that may not be deleted is only litter, and no reason to stop the chain. An outage fails the run, since for
 * a revert or a pin nothing but the next try would come back to it. */
static bool delete_head(MbProposal *proposal, GError **error)
{
    g_autoptr(GError) fault = NULL;
    bool moved = false;
    if (proposal->has_people || mb_proposal_move_head(proposal, MB_NO_OID, &moved, &fault))
        return true;
    if (fault->code == MB_ERROR_NETWORK || fault->code == MB_ERROR_RATE_LIMIT) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    mb_log(MB_LOG_WARNING, "%s", fault->message);
    return true;
}

static bool comment_once(MbForge *forge, const MbPull *pull, const char *text, bool has_none, GError **error)
{
    return !*text || mb_comment_once(forge, pull, text, MB_OUTCOME_MARKER, has_none, error);
}

static bool close_pull(MbForge *forge, const MbPull *pull, GError **error)
{
    MbMarker marker = mb_marker_read(pull->body);
    marker.stage = MB_STAGE_WITHDRAWN;
    g_autofree char *body = mb_marker_write(pull->body, marker, pull->body);
    return mb_forge_close_pull(forge, pull, body, error);
}

static char *finished_key(const MbPull *pull)
{
    return g_strdup_printf("finished %" G_GINT64_FORMAT " %s", pull->number, pull->head_commit.hex);
}

static void remember_finished(MbProposal *proposal, const MbPull *pull)
{
    g_autofree char *key = finished_key(pull);
    mb_cache_write(proposal->project->cache, key, "yes", FINISHED_LIFETIME);
}

/* Ends an open pull request that was merged by pushing @commit, unless the forge will do that itself: then stores
 * true in *is_open. */
static bool end_pushed(MbForge *forge, const MbPull *pull, MbOid commit, bool *is_open, GError **error)
{
    MbLanding landing;
    bool marked = false;
    if (!mb_forge_read_landing(forge, &landing, error) ||
        (landing.can_mark_merged && !mb_forge_mark_merged(forge, pull, commit, &marked, error)))
        return false;
    *is_open = !marked && landing.notices_pushes;
    return marked || *is_open || close_pull(forge, pull, error);
}

/* Finishes a pull request whose head reached the target before this run. */
static bool catch_up(MbProposal *proposal, const MbPull *pull, MbOid head, GError **error)
{
    MbForge *forge = proposal->project->forge;
    g_autofree char *key = finished_key(pull);
    g_autofree char *finished = mb_cache_read(proposal->project->cache, key);
    if (finished || proposal->project->dry_run)
        return true;
    if (!comment_once(forge, pull, proposal->comment, false, error))
        return false;

    bool is_open = pull->state == MB_PULL_OPEN;
    if (is_open && !end_pushed(forge, pull, head, &is_open, error))
        return false;
    for (int poll = 0; is_open && poll < MERGED_POLLS; poll++) {
        mb_pause(1);
        g_autoptr(MbPull) now = mb_forge_get_pull(forge, pull->number, false, error);
        if (!now)
            return false;
        is_open = now->state == MB_PULL_OPEN;
    }
    if (is_open && !close_pull(forge, pull, error))
        return false;
    remember_finished(proposal, pull);
    return true;
}

bool mb_proposal_finish(MbProposal *proposal, MbOid target_tip, GError **error)
{
    MbForge *forge = proposal->project->forge;
    proposal->target_tip = target_tip;
    proposal->has_people = false;
    if (proposal->pull && !proposal->project->dry_run) {
        if (!comment_once(forge, proposal->pull, proposal->comment, proposal->is_new, error))
            return false;
        mb_pause(1);
        g_autoptr(MbPull) now = mb_forge_get_pull(forge, proposal->pull->number, false, error);
        if (!now ||
            (proposal->is_new && now->comment_count > 1 && !comment_once(forge, now, proposal->comment, false, error)))
            return false;
        bool is_open = now->state == MB_PULL_OPEN;
        if (is_open && !end_pushed(forge, now, target_tip, &is_open, error))
            return false;
        /* The forge notices a pushed merge a moment later. Deleting the head before that would close the pull
         * request unmerged, so that is left to the next run. */
        if (is_open)
            return true;
        remember_finished(proposal, now);
    }
    return delete_head(proposal, error);
}

bool mb_proposal_withdraw(MbProposal *proposal, const char *note, GError **error)
{
    MbForge *forge = proposal->project->forge;
    if (proposal->pull && !proposal->project->dry_run &&
        (!comment_once(forge, proposal->pull, note, false, error) || !close_pull(forge, proposal->pull, error)))
        return false;
    return delete_head(proposal, error);
}

static bool find_people(MbProposal *proposal, MbOid source_tip, MbOid marked_head, GError **error)
{
    MbRepo *repo = proposal->project->repo;
    proposal->has_people = false;
    if (!mb_oid_is_set(proposal->head_tip) || mb_oid_equal(proposal->head_tip, marked_head))
        return true;
    const MbRange own = { .tip = proposal->head_tip, .hidden = { proposal->target_tip, source_tip }, .limit = 1 };
    g_autoptr(GPtrArray) commits = mb_history_list(repo, own, error);
    if (!commits)
        return false;
    proposal->has_people = commits->len > 0 && !mb_seal_is_intact(commits->pdata[0]);
    return true;
}

/* Stores the newest pull request of the head, an open one first, or NULL. */
static bool find_latest(MbProposal *proposal, MbPull **latest, GError **error)
{
    g_autoptr(GPtrArray) pulls = mb_forge_find_pulls(proposal->project->forge, proposal->head, proposal->target, error);
    if (!pulls)
        return false;
    guint chosen = 0;
    for (guint i = 0; i < pulls->len; i++)
        if (((MbPull *)pulls->pdata[i])->state == MB_PULL_OPEN)
            chosen = i;
    *latest = pulls->len > 0 ? g_ptr_array_steal_index(pulls, chosen) : NULL;
    return true;
}

/* Once it is for a person to merge, no commit that people add makes it the bot's again. */
static bool find_hold(MbProposal *proposal, MbOid source_tip, GError **error)
{
    MbMarker marker = proposal->marker;
    bool is_for_person = marker.stage == MB_STAGE_PROPOSED || marker.stage == MB_STAGE_UNMARKED;
    MbOid basis = is_for_person ? marker.dropped : marker.source;
    bool is_kept = true;
    if ((!is_for_person || mb_oid_is_set(basis)) &&
        !mb_history_contains(proposal->project->repo, source_tip, basis, &is_kept, error))
        return false;
    if (!is_kept) {
        proposal->dropped = basis;
        proposal->hold = g_strdup("people's commits build on one that has since been dropped from the source");
    } else if (is_for_person) {
        proposal->hold = g_strdup("people have added commits to a proposal");
    }
    return true;
}

static bool was_declined(MbRepo *repo, const MbPull *pull, MbOid source_tip, bool *declined, GError **error)
{
    MbMarker marker = mb_marker_read(pull->body);
    *declined = pull->state == MB_PULL_CLOSED && marker.stage != MB_STAGE_WITHDRAWN;
    if (*declined && marker.stage == MB_STAGE_UNMARKED) /* its description was replaced */
        return mb_history_contains(repo, pull->head_commit, source_tip, declined, error);
    *declined = *declined && mb_oid_equal(marker.source, source_tip);
    return true;
}

/* Takes in the head's @latest pull request, and takes it over if it still matters. */
static bool weigh_latest(MbProposal *proposal, MbPull **latest, MbOid source_tip, GError **error)
{
    MbRepo *repo = proposal->project->repo;
    bool is_open = (*latest)->state == MB_PULL_OPEN;
    /* The forge's idea of an open pull request's head can lag behind the branch. */
    MbOid head = is_open && mb_oid_is_set(proposal->head_tip) ? proposal->head_tip : (*latest)->head_commit;
    bool has_landed = false;
    bool declined = false;
    if (!mb_history_contains(repo, proposal->target_tip, head, &has_landed, error) ||
        !was_declined(repo, *latest, source_tip, &declined, error))
        return false;
    if (has_landed)
        return catch_up(proposal, *latest, head, error);
    if (is_open) {
        proposal->marker = mb_marker_read((*latest)->body);
        proposal->pull = g_steal_pointer(latest);
    } else if (declined) {
        proposal->declined = g_steal_pointer(latest);
    }
    return true;
}

/* Stores true in *abandoned if this name has to be left to the person whose commits it holds. */
static bool observe_name(MbProposal *proposal, MbOid source_tip, bool expects_none, bool *abandoned, GError **error)
{
    MbProject *project = proposal->project;
    g_autoptr(MbPull) latest = NULL;
    if (!mb_repo_branch_tip(project->repo, proposal->head, &proposal->head_tip, error))
        return false;
    proposal->has_asked = project->forge && (mb_oid_is_set(proposal->head_tip) || !expects_none);
    if ((proposal->has_asked && !find_latest(proposal, &latest, error)) ||
        !find_people(proposal, source_tip, latest ? mb_marker_read(latest->body).head : MB_NO_OID, error) ||
        (latest && !weigh_latest(proposal, &latest, source_tip, error)))
        return false;

    /* Without a forge, no rule says what review their commits need: those are for people to merge. */
    *abandoned = proposal->has_people && (latest || !project->forge);
    return *abandoned || !proposal->has_people || find_hold(proposal, source_tip, error);
}

bool mb_proposal_ask(MbProposal *proposal, MbOid source_tip, GError **error)
{
    bool abandoned = false;
    return proposal->has_asked || observe_name(proposal, source_tip, false, &abandoned, error);
}

static char *numbered(const char *name, int number)
{
    return number == 1 ? g_strdup(name) : g_strdup_printf("%s--%d", name, number);
}

MbProposal *mb_proposal_observe(MbProject *project, MbProposalQuery query, GError **error)
{
    g_autoptr(MbProposal) proposal = g_new(MbProposal, 1);
    *proposal = (MbProposal){ .project = project,
                              .target = g_strdup(query.target),
                              .target_tip = query.target_tip,
                              .comment = g_strdup(query.comment) };
    int number = NAME_LIMIT;
    for (MbOid tip = { 0 }; number > 1; number--) {
        g_autofree char *name = numbered(query.head, number);
        if (!mb_repo_branch_tip(project->repo, name, &tip, error))
            return NULL;
        if (mb_oid_is_set(tip))
            break;
    }
    for (bool abandoned = true; abandoned; number++) {
        if (number > NAME_LIMIT) {
            mb_fail(error, MB_ERROR_CONFIG, "'%s' and the names before it hold people's commits; delete those branches",
                    proposal->head);
            return NULL;
        }
        g_free(proposal->head);
        proposal->head = numbered(query.head, number);
        if (!observe_name(proposal, query.source_tip, query.expects_none, &abandoned, error))
            return NULL;
    }
    return g_steal_pointer(&proposal);
}

/* A forge may store line ends in its own way. */
static bool reads_alike(const char *stored, const char *wanted)
{
    static MbPattern *returns;
    mb_pattern_builtin(&returns, "\\r", MB_PATTERN_SEARCH);
    g_autofree char *one = mb_pattern_replace(returns, stored, "");
    g_autofree char *other = mb_pattern_replace(returns, wanted, "");
    return g_str_equal(one, other);
}

bool mb_proposal_publish(MbProposal *proposal, MbWords words, MbStage stage, MbOid source_tip, GError **error)
{
    MbProject *project = proposal->project;
    if (!project->forge || project->dry_run)
        return true;
    const MbMarker marker = { stage, source_tip, proposal->has_people ? MB_NO_OID : proposal->head_tip,
                              proposal->dropped };
    g_autofree char *body = mb_marker_write(words.body, marker, proposal->pull ? proposal->pull->body : "");
    words.body = body;

    if (!proposal->pull) {
        proposal->pull = mb_forge_open_pull(project->forge, proposal->head, proposal->target, words, error);
        if (!proposal->pull)
            return false;
        proposal->is_new = true;
    }
    /* People may retitle it, so the title is set again only where the stage, and with it `[skip ci]`, changes. */
    MbPull *pull = proposal->pull;
    if (!reads_alike(pull->body, body)) {
        if (stage == proposal->marker.stage)
            words.title = pull->title;
        if (!mb_forge_edit_pull(project->forge, pull, words, error))
            return false;
        g_free(pull->body);
        pull->body = g_steal_pointer(&body);
    }
    proposal->marker = marker;
    const GPtrArray *labels = project->config->forward.labels;
    return stage == MB_STAGE_LANDING || labels->len == 0 || mb_forge_add_labels(project->forge, pull, labels, error);
}
