/* Finds which branches and releases hold a change, and what keeps it from the others. */
#include "bot/jobs/where.h"

#include "bot/git/history.h"
#include "bot/jobs/change/flow.h"
#include "bot/jobs/change/trace.h"
#include "bot/jobs/survey.h"
#include "rules/resolve/release_only.h"

static void spot_free(void *data)
{
    MbSpot *spot = data;
    g_free(spot->name);
    mb_commit_free(spot->undoer);
    g_free(spot);
}

void mb_where_free(MbWhere *where)
{
    if (!where)
        return;
    mb_pull_free(where->unmerged);
    mb_past_change_free(where->change);
    g_ptr_array_unref(where->branches);
    g_ptr_array_unref(where->releases);
    g_ptr_array_unref(where->lags);
    g_free(where);
}

static MbPull *find_unmerged(MbForge *forge, const char *name)
{
    int64_t number = 0;
    if (name[0] != '#' || !g_ascii_string_to_signed(name + 1, 10, 1, G_MAXINT32, &number, NULL))
        return NULL;
    g_autoptr(MbPull) pull = mb_forge_get_pull(forge, number, false, NULL);
    return pull && pull->state != MB_PULL_MERGED ? g_steal_pointer(&pull) : NULL;
}

static bool find_change(MbInquiry *inquiry, const char *name, MbWhere *where, GError **error)
{
    MbProject *project = inquiry->project;
    g_autoptr(GError) fault = NULL;
    if ((where->change = mb_change_find(project, name, &fault)))
        return true;
    if (project->forge && fault->code == MB_ERROR_CONFIG && (where->unmerged = find_unmerged(project->forge, name)))
        return true;
    if (!project->forge || fault->code == MB_ERROR_CONFIG || fault->code == MB_ERROR_GIT) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    MbProject plain = *project;
    plain.forge = NULL;
    if ((where->change = mb_change_find(&plain, name, NULL)))
        mb_inquiry_give_up(inquiry, fault);
    else
        g_propagate_error(error, g_steal_pointer(&fault));
    return where->change != NULL;
}

static void add_spot(GPtrArray *spots, const char *name, MbOid tip, bool is_closed, GArray *tips)
{
    const MbSpot spot = { .name = g_strdup(name), .tip = tip, .is_closed = is_closed };
    g_ptr_array_add(spots, g_memdup2(&spot, sizeof spot));
    g_array_append_val(tips, tip);
}

static int by_number(const void *a, const void *b)
{
    const MbRelease *one = *(MbRelease *const *)a;
    const MbRelease *other = *(MbRelease *const *)b;
    int order = mb_number_compare(one->number, other->number);
    return order ? order : strcmp(one->tag, other->tag);
}

/* The branches start with the chain's links, in their places. */
static bool list_spots(MbProject *project, const MbChain *chain, MbWhere *where, GArray *tips, GError **error)
{
    for (guint i = 0; i < chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        add_spot(where->branches, link->name, link->tip, link->state == MB_STATE_CLOSED, tips);
    }
    const char *base = where->change->pull ? where->change->pull->base : NULL;
    const char *others[] = { project->default_branch, g_strcmp0(base, project->default_branch) != 0 ? base : NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        MbOid tip = MB_NO_OID;
        if (others[i] && mb_chain_find(chain, others[i]) < 0 &&
            !mb_repo_branch_tip(project->repo, others[i], &tip, error))
            return false;
        if (mb_oid_is_set(tip))
            add_spot(where->branches, others[i], tip, false, tips);
    }
    g_autoptr(GPtrArray) releases = mb_survey_releases(project->repo, error);
    if (!releases)
        return false;
    g_ptr_array_sort(releases, by_number);
    for (guint i = 0; i < releases->len; i++) {
        const MbRelease *release = releases->pdata[i];
        add_spot(where->releases, release->tag, release->commit, false, tips);
    }
    return true;
}

static bool is_own(const MbPastChange *change, MbOid id)
{
    for (guint i = 0; i < change->parts->len; i++)
        if (mb_oid_equal(id, ((const MbCommit *)change->parts->pdata[i])->id))
            return true;
    return mb_oid_equal(id, change->last->id);
}

static bool is_labelled(const MbConfig *config, const MbPull *pull)
{
    const char *label = config->forward.release_only.label;
    for (guint i = 0; label && pull && i < pull->labels->len; i++)
        if (g_ascii_strcasecmp(pull->labels->pdata[i], label) == 0)
            return true;
    return false;
}

static bool note_carriers(MbProject *project, const MbPastChange *change, const GArray *carriers, MbSpot *spot,
                          GError **error)
{
    spot->stays = true;
    for (guint left = carriers->len; left > 0; left--) {
        g_autoptr(MbCommit) carrier = mb_commit_read(project->repo, g_array_index(carriers, MbOid, left - 1), error);
        if (!carrier)
            return false;
        bool is_copy = !is_own(change, carrier->id);
        if (is_copy)
            spot->copy = carrier->id;
        spot->stays &=
            mb_release_only_is_marked(carrier->message) || (!is_copy && is_labelled(project->config, change->pull));
    }
    return true;
}

static bool trace_spot(MbProject *project, const MbPastChange *change, MbTracer *tracer, MbSpot *spot, GError **error)
{
    g_autoptr(MbTrace) trace = mb_tracer_trace(tracer, spot->tip, MB_CARE_QUICK, error);
    if (!trace)
        return false;
    if (trace->presence == MB_PRESENCE_HELD && !trace->was_dropped) {
        spot->fate = trace->has_edits || !trace->is_in_doubt ? MB_FATE_HELD : MB_FATE_DIFFERS;
        spot->came_last = trace->came_last;
        spot->is_edited = spot->fate == MB_FATE_HELD && !trace->has_edits;
        return note_carriers(project, change, trace->carriers, spot, error);
    }
    if (mb_oid_is_set(trace->undoer)) {
        spot->fate = MB_FATE_REVERTED;
        return (spot->undoer = mb_commit_read(project->repo, trace->undoer, error)) != NULL;
    }
    if (trace->is_left_out)
        spot->fate = MB_FATE_LEFT_OUT;
    else if (trace->presence != MB_PRESENCE_NEVER)
        spot->fate = MB_FATE_LOST;
    return true;
}

/* Lends the latest of the @spots in @tip's past whose tree plainly has the edits, or has lost them; or NULL. */
static const MbSpot *find_witness(const MbTracer *tracer, const GPtrArray *spots, MbOid tip)
{
    const MbSpot *latest = NULL;
    for (guint i = 0; i < spots->len; i++) {
        const MbSpot *spot = spots->pdata[i];
        bool is_plain = spot->fate == MB_FATE_LOST || (spot->fate == MB_FATE_HELD && !spot->is_edited);
        if (is_plain && mb_tracer_contains(tracer, tip, spot->tip) &&
            (!latest || mb_tracer_contains(tracer, spot->tip, latest->tip)))
            latest = spot;
    }
    return latest;
}

/* A change that was lost does not come back by its file being edited or moved. */
static void pass_on_losses(const MbTracer *tracer, MbWhere *where)
{
    g_autoptr(GPtrArray) spots = g_ptr_array_new();
    g_ptr_array_extend(spots, where->branches, NULL, NULL);
    g_ptr_array_extend(spots, where->releases, NULL, NULL);
    bool is_any_lost = false;
    for (guint i = 0; i < spots->len; i++)
        is_any_lost |= ((const MbSpot *)spots->pdata[i])->fate == MB_FATE_LOST;
    for (guint i = 0; is_any_lost && i < spots->len; i++) {
        MbSpot *spot = spots->pdata[i];
        const MbSpot *witness = spot->is_edited ? find_witness(tracer, spots, spot->tip) : NULL;
        if (witness && witness->fate == MB_FATE_LOST && mb_tracer_contains(tracer, witness->tip, spot->came_last))
            *spot =
                (MbSpot){ .name = spot->name, .tip = spot->tip, .is_closed = spot->is_closed, .fate = MB_FATE_LOST };
    }
}

/* Oldest first, so that what waits at one hop also waits at those behind it. */
static bool find_waits(MbInquiry *inquiry, const MbChain *chain, MbWhere *where, GError **error)
{
    for (guint i = 0; i < chain->links->len; i++) {
        const MbLink *source = chain->links->pdata[i];
        const MbSpot *from = where->branches->pdata[i];
        bool has_it = from->fate == MB_FATE_HELD || from->fate == MB_FATE_DIFFERS;
        if (from->is_closed || !(has_it || from->fate == MB_FATE_WAITING || from->fate == MB_FATE_LEFT_OUT))
            continue;
        const MbLink *target = mb_flow_find_target(chain, inquiry->project->config, source->name, NULL);
        MbSpot *into = target ? where->branches->pdata[mb_chain_find(chain, target->name)] : NULL;
        if (!into || into->fate != MB_FATE_ABSENT)
            continue;
        into->fate = from->stays || from->fate == MB_FATE_LEFT_OUT ? MB_FATE_LEFT_OUT : MB_FATE_WAITING;
        into->lag = from->lag;
        if (into->fate != MB_FATE_WAITING || into->lag)
            continue;
        MbLag *lag = mb_lag_observe(inquiry, source, target, error);
        if (!lag)
            return false;
        g_ptr_array_add(where->lags, lag);
        into->lag = lag;
    }
    return true;
}

MbWhere *mb_where_observe(MbProject *project, const char *name, GError **error)
{
    g_autoptr(MbWhere) where = g_new(MbWhere, 1);
    *where = (MbWhere){ .branches = g_ptr_array_new_with_free_func(spot_free),
                        .releases = g_ptr_array_new_with_free_func(spot_free),
                        .lags = g_ptr_array_new_with_free_func((GDestroyNotify)mb_lag_free) };
    g_auto(MbInquiry) inquiry = { .project = project };
    if (!find_change(&inquiry, name, where, error))
        return NULL;
    if (where->unmerged)
        return g_steal_pointer(&where);

    g_autoptr(MbChain) chain = mb_survey_chain(project->repo, project->config, project->default_branch, error);
    g_autoptr(GArray) tips = g_array_new(false, false, sizeof(MbOid));
    if (!chain || !list_spots(project, chain, where, tips, error))
        return NULL;
    g_autoptr(MbTracer) tracer = mb_tracer_new(project->repo, where->change, tips, error);
    if (!tracer)
        return NULL;
    for (guint i = 0; i < where->branches->len; i++)
        if (!trace_spot(project, where->change, tracer, where->branches->pdata[i], error))
            return NULL;
    for (guint i = 0; i < where->releases->len; i++)
        if (!trace_spot(project, where->change, tracer, where->releases->pdata[i], error))
            return NULL;
    pass_on_losses(tracer, where);
    return find_waits(&inquiry, chain, where, error) ? g_steal_pointer(&where) : NULL;
}
