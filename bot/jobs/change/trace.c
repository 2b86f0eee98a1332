/* Finds out whether a branch or a release holds a change.
 *
 * History tells what came and went, and the content has the last word: a change whose revert would alter nothing is
 * gone, and one that is all there again, or was never all taken out, is held. Content alone never shows that a change
 * has come, since an old branch also "has" the removal of a file that it never had. */
#include "bot/jobs/change/tracer.h"

#include "bot/git/history.h"
#include "bot/jobs/plan/release_only.h"
#include "bot/jobs/survey.h"
#include "rules/revert/message.h"

enum {
    UNNAMED_COPY_SEARCH = 2000, /* commits */
    NEARBY = 300,               /* commits since the change, up to which renames are cheap to follow */
};

/* A commit that brought the change, or took it out. */
typedef struct {
    const MbCommit *commit;
    MbOid merged_by; /* people revert a revert by its merge commit too */
    char *title;
    bool brings;
    bool is_part; /* of the change */
    bool is_live; /* it brought the change, and nothing has undone that */
} Event;

/* The trace of one tip. */
typedef struct {
    MbTracer *tracer;
    const MbPastChange *change;
    MbOid tip;
    GPtrArray *commits; /* parents first; borrowed from the tracer */
    bool has_own_parts;
    bool is_left_out;
    GArray *events;
} Search;

static void event_clear(void *event)
{
    g_free(((Event *)event)->title);
}

static void search_clear(Search *search)
{
    g_ptr_array_unref(search->commits);
    g_array_unref(search->events);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

void mb_trace_free(MbTrace *trace)
{
    if (!trace)
        return;
    g_array_unref(trace->carriers);
    g_free(trace);
}

static Event *event_at(const Search *search, guint index)
{
    return &g_array_index(search->events, Event, index);
}

static void add_event(Search *search, const MbCommit *commit, bool brings, bool is_part)
{
    if (mb_release_only_is_left_out(search->commits, commit->id)) {
        search->is_left_out |= brings;
        return;
    }
    const Event event = { commit, MB_NO_OID, mb_message_read_title(commit->message), brings, is_part, brings };
    g_array_append_val(search->events, event);
}

static guint count_live(const Search *search)
{
    guint count = 0;
    for (guint i = 0; i < search->events->len; i++)
        count += event_at(search, i)->is_live;
    return count;
}

/* A squashed revert may have kept nothing but its title. */
static bool undoes(const Search *search, const Event *event, GStrv reverted, const char *title)
{
    if (*reverted)
        return mb_ids_name(reverted, event->commit->id) || mb_ids_name(reverted, event->merged_by);
    g_autofree char *own = g_strdup_printf("Revert \"%s\"", event->title);
    g_autofree char *whole = g_strdup_printf("Revert \"%s\"", search->change->title);
    return g_str_equal(title, own) || (event->brings && g_str_equal(title, whole));
}

/* Adds @commit if it undoes an earlier event, and returns whether it does. */
static bool weigh_revert(Search *search, const MbCommit *commit, const MbReading *reading)
{
    bool takes_out = false;
    bool takes_all = false;
    const Event *undone_revert = NULL;
    for (guint i = 0; i < search->events->len; i++) {
        const Event *event = event_at(search, i);
        if (!undoes(search, event, reading->reverted, reading->title))
            continue;
        takes_out |= event->brings;
        takes_all |= event->brings && !event->is_part;
        undone_revert = event->brings ? undone_revert : event;
    }
    if (!takes_out && undone_revert)
        add_event(search, commit, true, undone_revert->is_part);
    if (!takes_out || mb_release_only_is_left_out(search->commits, commit->id))
        return takes_out || undone_revert;

    /* A copy on another line of history is none of this revert's business. */
    for (guint i = 0; i < search->events->len; i++) {
        Event *event = event_at(search, i);
        bool is_undone = undoes(search, event, reading->reverted, reading->title);
        if (event->is_live && !is_undone && takes_all)
            is_undone = mb_since_contains(search->tracer->since, commit->id, event->commit->id);
        event->is_live &= !is_undone;
    }
    add_event(search, commit, false, !takes_all && count_live(search) > 0);
    return true;
}

static bool weigh(Search *search, const MbCommit *commit, guint place, GError **error)
{
    if (commit->parent_count == 0) {
        if (mb_oid_equal(commit->id, search->change->last->id))
            add_event(search, commit, true, false);
        return true;
    }
    for (guint i = 0; commit->parent_count > 1 && i < search->events->len; i++) {
        Event *event = event_at(search, i);
        if (!mb_oid_is_set(event->merged_by) && mb_oid_equal(event->commit->id, commit->parents[1]))
            event->merged_by = commit->id;
    }
    const MbReading *reading = mb_tracer_read(search->tracer, place, error);
    if (!reading)
        return false;
    if (reading->reverted && weigh_revert(search, commit, reading))
        return true;
    if (reading->brings == MB_BRINGS_OWN_PART ? search->has_own_parts : reading->brings != MB_BRINGS_NOTHING)
        add_event(search, commit, true, reading->brings != MB_BRINGS_ALL);
    return true;
}

/* Looks for a copy whose message gives no hint, among the newest commits. */
static bool find_unnamed_copy(Search *search, GError **error)
{
    const GPtrArray *commits = search->commits;
    for (guint age = 0; age < MIN(commits->len, UNNAMED_COPY_SEARCH) && count_live(search) == 0; age++) {
        const MbCommit *commit = commits->pdata[commits->len - 1 - age];
        bool is_copy = false;
        if (commit->parent_count == 1 && !mb_tracer_is_copy(search->tracer, commit, &is_copy, error))
            return false;
        if (is_copy)
            add_event(search, commit, true, false);
    }
    return true;
}

static bool read_events(Search *search, GError **error)
{
    const MbPastChange *change = search->change;
    const MbSince *since = search->tracer->since;
    g_autoptr(GArray) places = mb_since_list_places(since, search->tip);
    const GPtrArray *all = mb_since_get_commits(since);
    for (guint i = 0; i < places->len; i++)
        g_ptr_array_add(search->commits, all->pdata[g_array_index(places, guint, i)]);
    /* A topic branch may start with commits that an older branch has for reasons of its own. */
    MbOid topic = change->last->parent_count > 1 ? change->last->parents[1] : change->last->id;
    search->has_own_parts = change->parts->len > 0 && mb_since_contains(since, search->tip, topic);
    for (guint i = 0; i < places->len; i++)
        if (!weigh(search, search->commits->pdata[i], g_array_index(places, guint, i), error))
            return false;
    return true;
}

/* Lends the commit that brought all of the change: the change itself if that stands, else the newest; or NULL. */
static const MbCommit *find_whole_carrier(const Search *search)
{
    const MbCommit *found = NULL;
    for (guint i = 0; i < search->events->len; i++) {
        const Event *event = event_at(search, i);
        if (event->is_live && !event->is_part && !(found && mb_oid_equal(found->id, search->change->last->id)))
            found = event->commit;
    }
    return found;
}

/* A copy is undone as it is, since it may have been adapted. It may then do more than the change, too. */
static bool choose_carriers(const Search *search, MbTrace *trace, GError **error)
{
    const MbPastChange *change = search->change;
    const MbCommit *whole = find_whole_carrier(search);
    trace->before = whole && whole->parent_count > 0 ? whole->parents[0] : change->before;
    trace->after = whole ? whole->id : change->last->id;
    if (whole) {
        bool is_same = mb_oid_equal(whole->id, change->last->id);
        if (!is_same && !mb_tracer_is_copy(search->tracer, whole, &is_same, error))
            return false;
        trace->is_in_doubt |= !is_same;
        g_array_append_val(trace->carriers, whole->id);
        return true;
    }
    for (guint left = search->events->len; left > 0; left--)
        if (event_at(search, left - 1)->is_live)
            g_array_append_val(trace->carriers, event_at(search, left - 1)->commit->id);
    trace->is_in_doubt |= trace->carriers->len != change->parts->len;
    return true;
}

/* A commit may say that it reverts the change and take out only some of it. Its subject is then live again. */
static bool revive_partly_left(Search *search, const MbCommit *present, MbTrace *trace, GError **error)
{
    guint count = search->events->len;
    if (count < 2 || event_at(search, count - 1)->brings)
        return true;
    const MbCommit *undoer = event_at(search, count - 1)->commit;
    Event *subject = event_at(search, count - 2);
    if (!subject->brings || subject->is_part || subject->commit->parent_count == 0)
        return true;
    if (!mb_tracer_is_partly_left(search->tracer, subject->commit, undoer, present, &subject->is_live, error))
        return false;
    trace->is_in_doubt = subject->is_live;
    return true;
}

/* Lets the content speak where history leaves nothing live. */
static bool weigh_content(Search *search, const MbCommit *present, MbTrace *trace, GError **error)
{
    if (!trace->has_edits)
        return revive_partly_left(search, present, trace, error);
    if (search->events->len == 0 && !find_unnamed_copy(search, error))
        return false;
    if (search->events->len > 0 && count_live(search) == 0) {
        g_array_append_val(trace->carriers, search->change->last->id);
        trace->is_in_doubt = true;
    }
    return true;
}

static bool is_dropped_by(MbTracer *tracer, const MbCommit *merge, MbStep doing, bool *is, GError **error)
{
    g_autoptr(MbCommit) former = mb_commit_read(tracer->repo, merge->parents[0], error);
    if (!former)
        return false;
    if (!mb_oid_equal(former->tree, merge->tree))
        return mb_tracer_has_step(tracer, (MbStep){ doing.after, doing.before }, merge, true, is, error);
    bool had_it = false;
    if (!mb_tracer_has_step(tracer, doing, merge, true, &had_it, error))
        return false;
    *is = !had_it;
    return true;
}

/* Later work on the same lines hides from the tip that a merge such as `git merge -s ours` dropped the change. */
static bool weigh_arrivals(const Search *search, MbTrace *trace, GError **error)
{
    for (guint i = 0; i < search->events->len; i++) {
        const Event *event = event_at(search, i);
        if (!event->is_live)
            continue;
        const MbCommit *arrival = mb_since_find_arrival(search->tracer->since, search->tip, event->commit->id);
        trace->was_dropped = false;
        if (arrival != event->commit && !is_dropped_by(search->tracer, arrival, (MbStep){ trace->before, trace->after },
                                                       &trace->was_dropped, error))
            return false;
        if (!trace->was_dropped)
            break;
    }
    return true;
}

/* Following renames takes a whole merge, which is dear. It is worth that to see whether a revert still stands. */
static bool is_newly_reverted(const Search *search)
{
    return search->events->len > 0 && count_live(search) == 0 && search->commits->len <= NEARBY;
}

MbTrace *mb_tracer_trace(MbTracer *tracer, MbOid tip, MbCare care, GError **error)
{
    const MbPastChange *change = tracer->change;
    g_auto(Search) search = { .tracer = tracer,
                              .change = change,
                              .tip = tip,
                              .commits = g_ptr_array_new(),
                              .events = g_array_new(false, false, sizeof(Event)) };
    g_array_set_clear_func(search.events, event_clear);
    g_autoptr(MbTrace) trace = g_new0(MbTrace, 1);
    trace->carriers = g_array_new(false, false, sizeof(MbOid));
    g_autoptr(MbCommit) present = mb_commit_read(tracer->repo, tip, error);
    if (!present || !read_events(&search, error))
        return NULL;
    if (search.commits->len == 0)
        return g_steal_pointer(&trace);

    bool follows_renames = care == MB_CARE_FULL || is_newly_reverted(&search);
    const MbStep doing = { change->before, change->last->id };
    if (!mb_tracer_has_step(tracer, doing, present, follows_renames, &trace->has_edits, error) ||
        (count_live(&search) == 0 && !weigh_content(&search, present, trace, error)))
        return NULL;
    trace->is_left_out = search.is_left_out;
    if (search.events->len == 0)
        return g_steal_pointer(&trace);

    if (!choose_carriers(&search, trace, error))
        return NULL;
    bool is_gone = trace->carriers->len == 0;
    const MbStep undoing = { trace->after, trace->before };
    follows_renames &= !trace->has_edits; /* wherever its files are, the edits are in them */
    if (!is_gone && !mb_tracer_has_step(tracer, undoing, present, follows_renames, &is_gone, error))
        return NULL;
    trace->presence = is_gone ? MB_PRESENCE_GONE : MB_PRESENCE_HELD;
    const Event *latest = event_at(&search, search.events->len - 1);
    for (guint i = 0; i < search.events->len; i++)
        if (event_at(&search, i)->is_live)
            trace->came_last = event_at(&search, i)->commit->id;
    if (is_gone && !latest->brings)
        trace->undoer = latest->commit->id;
    if (care == MB_CARE_QUICK && !is_gone && !trace->has_edits && !weigh_arrivals(&search, trace, error))
        return NULL;
    return g_steal_pointer(&trace);
}

MbTrace *mb_change_trace(MbRepo *repo, const MbPastChange *change, MbOid tip, GError **error)
{
    g_autoptr(GArray) tips = g_array_new(false, false, sizeof(MbOid));
    g_array_append_val(tips, tip);
    g_autoptr(MbTracer) tracer = mb_tracer_new(repo, change, tips, error);
    return tracer ? mb_tracer_trace(tracer, tip, MB_CARE_FULL, error) : NULL;
}

static int compare_releases(const void *a, const void *b)
{
    const MbRelease *one = *(MbRelease *const *)a;
    const MbRelease *other = *(MbRelease *const *)b;
    return one->time != other->time ? (one->time > other->time) - (one->time < other->time)
                                    : strcmp(one->tag, other->tag);
}

bool mb_change_find_release(MbRepo *repo, const MbPastChange *change, char **tag, GError **error)
{
    g_autoptr(GPtrArray) releases = mb_survey_releases(repo, error);
    if (!releases)
        return false;
    g_ptr_array_sort(releases, compare_releases);
    g_autoptr(GArray) tips = g_array_new(false, false, sizeof(MbOid));
    for (guint i = 0; i < releases->len; i++)
        g_array_append_val(tips, ((const MbRelease *)releases->pdata[i])->commit);
    g_autoptr(MbTracer) tracer = mb_tracer_new(repo, change, tips, error);

    *tag = NULL;
    for (guint i = 0; tracer && i < releases->len && !*tag; i++) {
        const MbRelease *release = releases->pdata[i];
        g_autoptr(MbTrace) trace = mb_tracer_trace(tracer, release->commit, MB_CARE_QUICK, error);
        if (!trace)
            return false;
        if (trace->presence == MB_PRESENCE_HELD)
            *tag = g_strdup(release->tag);
    }
    return tracer != NULL;
}
