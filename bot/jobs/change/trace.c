/* Finds out whether a branch or a release holds a change.
 *
 * History tells what came and went, and the content has the last word: a change whose revert would alter nothing is
 * gone, and one that is all there again, or was never all taken out, is held. Content alone never shows that a change
 * has come, since an old branch also "has" the removal of a file that it never had. */
#include "bot/jobs/change/trace.h"

#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/jobs/release_only.h"
#include "bot/jobs/survey.h"
#include "rules/revert/message.h"

enum {
    UNNAMED_COPY_SEARCH = 2000, /* commits */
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

typedef struct {
    MbRepo *repo;
    const MbPastChange *change;
    MbOid tip;
    GPtrArray *commits; /* parents first */
    GPtrArray *files;   /* that the change touches */
    GStrv origins;      /* what the change was cherry-picked from */
    char *title;        /* as its commit has it */
    bool has_own_parts;
    GArray *events;
} Search;

static void event_clear(void *event)
{
    g_free(((Event *)event)->title);
}

static void search_clear(Search *search)
{
    g_clear_pointer(&search->commits, g_ptr_array_unref);
    g_clear_pointer(&search->files, g_ptr_array_unref);
    g_strfreev(search->origins);
    g_free(search->title);
    g_array_unref(search->events);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

void mb_trace_free(MbTrace *trace)
{
    if (!trace)
        return;
    g_array_unref(trace->carriers);
    mb_merge_free(trace->undoing);
    g_free(trace);
}

static Event *event_at(const Search *search, guint index)
{
    return &g_array_index(search->events, Event, index);
}

static void add_event(Search *search, const MbCommit *commit, bool brings, bool is_part)
{
    if (mb_release_only_is_left_out(search->commits, commit->id))
        return;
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

/* Stores whether the change, applied to @start, gives @tree. */
static bool applies_as(const Search *search, MbOid start, MbOid tree, bool *does, GError **error)
{
    const MbPastChange *change = search->change;
    g_autoptr(MbMerge) merge = mb_merge_against(search->repo, change->before, start, change->last->id, error);
    *does = merge && mb_merge_is_clean(merge) && mb_oid_equal(merge->tree, tree);
    return merge != NULL;
}

static bool makes_same_edits(const Search *search, const MbCommit *commit, bool *does, GError **error)
{
    g_autoptr(GPtrArray) files = mb_tree_diff(search->repo, commit->parents[0], commit->tree, error);
    if (!files)
        return false;
    *does = files->len == search->files->len;
    for (guint i = 0; *does && i < files->len; i++)
        *does = g_str_equal(((MbFile *)files->pdata[i])->path, ((MbFile *)search->files->pdata[i])->path);
    return !*does || applies_as(search, commit->parents[0], commit->tree, does, error);
}

/* A cherry-pick keeps the author's time, but so do the halves of a commit that was split. */
static bool is_silent_copy(const Search *search, const MbCommit *commit, const MbCommit *original, bool *is,
                           GError **error)
{
    *is = false;
    if (commit->author.time != original->author.time || !g_str_equal(commit->author.email, original->author.email))
        return true;
    g_autofree char *title = mb_message_read_title(commit->message);
    g_autofree char *original_title = mb_message_read_title(original->message);
    bool follows = true;
    if (g_str_equal(title, original_title) &&
        !mb_history_contains(search->repo, commit->id, original->id, &follows, error))
        return false;
    if (follows)
        return true;
    g_autoptr(GPtrArray) files = mb_tree_diff(search->repo, commit->parents[0], commit->tree, error);
    for (guint i = 0; files && i < files->len; i++)
        for (guint j = 0; j < search->files->len && !*is; j++)
            *is = g_str_equal(((MbFile *)files->pdata[i])->path, ((MbFile *)search->files->pdata[j])->path);
    return files != NULL;
}

/* Adds @commit if it is one of the change's parts or a copy of one, and then stores true in *is_part. */
static bool weigh_part(Search *search, const MbCommit *commit, GStrv picked, bool *is_part, GError **error)
{
    for (guint i = 0; i < search->change->parts->len && !*is_part; i++) {
        const MbCommit *part = search->change->parts->pdata[i];
        bool is_own = mb_oid_equal(commit->id, part->id);
        *is_part = is_own || mb_ids_name(picked, part->id);
        if (!*is_part && !is_silent_copy(search, commit, part, is_part, error))
            return false;
        if (is_own ? search->has_own_parts : *is_part)
            add_event(search, commit, true, true);
    }
    return true;
}

/* Adds @commit if it is the change or a part of it, or a copy of either. */
static bool weigh_arrival(Search *search, const MbCommit *commit, GError **error)
{
    const MbPastChange *change = search->change;
    g_auto(GStrv) picked = mb_message_list_picked(commit->message);
    bool is_found = false;
    if (!mb_change_is_rebased(change)) {
        bool is_copy = mb_ids_name(picked, change->last->id);
        bool is_origin = mb_ids_name(search->origins, commit->id);
        is_found = is_copy || is_origin || mb_oid_equal(commit->id, change->last->id);
        if (!is_found && !is_silent_copy(search, commit, change->last, &is_found, error))
            return false;
        /* Where several cherry-picks were squashed into one commit, the two do not cover each other. */
        if (is_found)
            add_event(search, commit, true, (is_copy && picked[1]) || (is_origin && search->origins[1]));
    }
    if (!is_found && !weigh_part(search, commit, picked, &is_found, error))
        return false;

    bool is_alike = strstr(commit->subject, search->title) || strstr(commit->subject, change->title);
    if (is_found || !is_alike || commit->parent_count > 1)
        return true;
    if (!makes_same_edits(search, commit, &is_found, error))
        return false;
    if (is_found)
        add_event(search, commit, true, false);
    return true;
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

/* Adds @commit if it undoes an earlier event, and then stores true in *is_event. */
static bool weigh_revert(Search *search, const MbCommit *commit, bool *is_event, GError **error)
{
    g_autofree char *title = mb_message_read_title(commit->message);
    g_auto(GStrv) reverted = mb_message_list_reverted(commit->message);
    bool takes_out = false;
    bool takes_all = false;
    const Event *undone_revert = NULL;
    for (guint i = 0; i < search->events->len; i++) {
        const Event *event = event_at(search, i);
        if (!undoes(search, event, reverted, title))
            continue;
        takes_out |= event->brings;
        takes_all |= event->brings && !event->is_part;
        undone_revert = event->brings ? undone_revert : event;
    }
    *is_event = takes_out || undone_revert;
    if (!takes_out && undone_revert)
        add_event(search, commit, true, undone_revert->is_part);
    if (!takes_out || mb_release_only_is_left_out(search->commits, commit->id))
        return true;

    /* A copy on another line of history is none of this revert's business. */
    for (guint i = 0; i < search->events->len; i++) {
        Event *event = event_at(search, i);
        bool is_undone = undoes(search, event, reverted, title);
        if (event->is_live && !is_undone && takes_all &&
            !mb_history_contains(search->repo, commit->id, event->commit->id, &is_undone, error))
            return false;
        event->is_live &= !is_undone;
    }
    add_event(search, commit, false, !takes_all && count_live(search) > 0);
    return true;
}

static bool weigh(Search *search, const MbCommit *commit, GError **error)
{
    if (commit->parent_count == 0)
        return true;
    for (guint i = 0; commit->parent_count > 1 && i < search->events->len; i++) {
        Event *event = event_at(search, i);
        if (!mb_oid_is_set(event->merged_by) && mb_oid_equal(event->commit->id, commit->parents[1]))
            event->merged_by = commit->id;
    }
    bool is_event = false;
    if (search->events->len > 0 && commit->parent_count == 1 && mb_revert_is_revert(commit->message) &&
        !weigh_revert(search, commit, &is_event, error))
        return false;
    return is_event || weigh_arrival(search, commit, error);
}

/* Looks for a copy whose message gives no hint, among the newest commits. */
static bool find_unnamed_copy(Search *search, GError **error)
{
    const GPtrArray *commits = search->commits;
    for (guint age = 0; age < MIN(commits->len, UNNAMED_COPY_SEARCH) && count_live(search) == 0; age++) {
        const MbCommit *commit = commits->pdata[commits->len - 1 - age];
        bool is_copy = false;
        if (commit->parent_count == 1 && !makes_same_edits(search, commit, &is_copy, error))
            return false;
        if (is_copy)
            add_event(search, commit, true, false);
    }
    return true;
}

static bool read_events(Search *search, GError **error)
{
    const MbPastChange *change = search->change;
    const MbRange since = { .tip = search->tip, .hidden = { change->before }, .parents_first = true };
    if (!(search->commits = mb_history_list(search->repo, since, error)) ||
        !(search->files = mb_tree_diff(search->repo, change->before, change->last->id, error)))
        return false;
    /* A topic branch may start with commits that an older branch has for reasons of its own. */
    MbOid topic = change->last->parent_count > 1 ? change->last->parents[1] : change->last->id;
    if (change->parts->len > 0 && !mb_history_contains(search->repo, search->tip, topic, &search->has_own_parts, error))
        return false;
    for (guint i = 0; i < search->commits->len; i++)
        if (!weigh(search, search->commits->pdata[i], error))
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
    trace->before = whole ? whole->parents[0] : change->before;
    trace->after = whole ? whole->id : change->last->id;
    if (whole) {
        bool is_same = mb_oid_equal(whole->id, change->last->id);
        if (!is_same && !makes_same_edits(search, whole, &is_same, error))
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

typedef struct {
    bool is_clean;
    MbOid tree;
} Undone;

static bool undo_on(const Search *search, const MbCommit *carrier, MbOid start, Undone *undone, GError **error)
{
    g_autoptr(MbMerge) merge = mb_merge_against(search->repo, carrier->id, start, carrier->parents[0], error);
    if (merge)
        *undone = (Undone){ mb_merge_is_clean(merge), merge->tree };
    return merge != NULL;
}

/* A commit may say that it reverts the change and take out only some of it. If the last one was not git's revert, and
 * undoing its subject still alters something, then and now, that subject is live again. */
static bool revive_partly_left(Search *search, const MbCommit *present, MbTrace *trace, GError **error)
{
    guint count = search->events->len;
    if (count < 2 || event_at(search, count - 1)->brings)
        return true;
    const MbCommit *undoer = event_at(search, count - 1)->commit;
    Event *subject = event_at(search, count - 2);
    if (!subject->brings || subject->is_part)
        return true;
    Undone by_git, then, now;
    if (!undo_on(search, subject->commit, undoer->parents[0], &by_git, error) ||
        !undo_on(search, subject->commit, undoer->id, &then, error) ||
        !undo_on(search, subject->commit, present->id, &now, error))
        return false;
    trace->is_in_doubt = subject->is_live = !(by_git.is_clean && mb_oid_equal(by_git.tree, undoer->tree)) &&
                                            then.is_clean && !mb_oid_equal(then.tree, undoer->tree) && now.is_clean &&
                                            !mb_oid_equal(now.tree, present->tree);
    return true;
}

MbTrace *mb_change_trace(MbRepo *repo, const MbPastChange *change, MbOid tip, GError **error)
{
    g_auto(Search) search = { .repo = repo,
                              .change = change,
                              .tip = tip,
                              .origins = mb_message_list_picked(change->last->message),
                              .title = mb_message_read_title(change->last->message),
                              .events = g_array_new(false, false, sizeof(Event)) };
    g_array_set_clear_func(search.events, event_clear);
    g_autoptr(MbTrace) trace = g_new0(MbTrace, 1);
    trace->carriers = g_array_new(false, false, sizeof(MbOid));
    g_autoptr(MbCommit) present = mb_commit_read(repo, tip, error);
    if (!present || !read_events(&search, error))
        return NULL;

    if (count_live(&search) == 0 && search.commits->len > 0) {
        bool is_all_there = false;
        if (!applies_as(&search, tip, present->tree, &is_all_there, error) ||
            (is_all_there && search.events->len == 0 && !find_unnamed_copy(&search, error)))
            return NULL;
        if (!is_all_there && !revive_partly_left(&search, present, trace, error))
            return NULL;
        if (is_all_there && search.events->len > 0 && count_live(&search) == 0) {
            g_array_append_val(trace->carriers, change->last->id);
            trace->is_in_doubt = true;
        }
    }
    if (search.events->len == 0)
        return g_steal_pointer(&trace);

    if (!choose_carriers(&search, trace, error))
        return NULL;
    if (trace->carriers->len > 0 && !(trace->undoing = mb_merge_against(repo, trace->after, tip, trace->before, error)))
        return NULL;
    bool is_held =
        trace->undoing && !(mb_merge_is_clean(trace->undoing) && mb_oid_equal(trace->undoing->tree, present->tree));
    trace->presence = is_held ? MB_PRESENCE_HELD : MB_PRESENCE_GONE;
    const Event *latest = event_at(&search, search.events->len - 1);
    if (!is_held && !latest->brings)
        trace->undoer = latest->commit->id;
    return g_steal_pointer(&trace);
}

static int compare_releases(const void *a, const void *b)
{
    const MbRelease *one = *(MbRelease *const *)a;
    const MbRelease *other = *(MbRelease *const *)b;
    return one->time != other->time ? (one->time > other->time) - (one->time < other->time)
                                    : strcmp(one->tag, other->tag);
}

static bool has_one_of(MbRepo *repo, const MbRelease *release, const GArray *commits, bool *has, GError **error)
{
    for (guint i = 0; i < commits->len && !*has; i++) {
        g_autoptr(MbCommit) commit = mb_commit_read(repo, g_array_index(commits, MbOid, i), error);
        /* Dates, with some slack for wrong clocks, spare most of the walks. */
        if (!commit || (release->time + MB_DAY >= commit->committer.time &&
                        !mb_history_contains(repo, release->commit, commit->id, has, error)))
            return false;
    }
    return true;
}

bool mb_change_find_release(MbRepo *repo, const MbPastChange *change, const GArray *carriers, char **tag,
                            GError **error)
{
    g_autoptr(GPtrArray) releases = mb_survey_releases(repo, error);
    if (!releases)
        return false;
    g_ptr_array_sort(releases, compare_releases);
    g_autoptr(GArray) commits = g_array_new(false, false, sizeof(MbOid));
    g_array_append_val(commits, change->last->id);
    g_array_append_vals(commits, carriers->data, carriers->len);

    *tag = NULL;
    for (guint i = 0; i < releases->len && !*tag; i++) {
        const MbRelease *release = releases->pdata[i];
        bool has_come = false;
        g_autoptr(MbTrace) trace = NULL;
        if (!has_one_of(repo, release, commits, &has_come, error) ||
            (has_come && !(trace = mb_change_trace(repo, change, release->commit, error))))
            return false;
        if (trace && trace->presence == MB_PRESENCE_HELD)
            *tag = g_strdup(release->tag);
    }
    return true;
}
