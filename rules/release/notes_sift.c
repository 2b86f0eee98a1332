/* Drops the entries that are no news: released ones, those that a revert cancels, and second copies.
 *
 * A commit goes by several marks, and two that share one are copies of a change: see list_marks. */
#include "rules/release/notes.h"
#include "rules/revert/message.h"

#include <string.h>

typedef struct {
    const MbNotesFacts *facts;
    GHashTable *known;    /* the id of every commit in the facts, to the MbCommit */
    GHashTable *fresh;    /* the ids of facts->commits */
    GHashTable *released; /* marks */
    GHashTable *undone;   /* ids of released commits that were taken back, so that no release holds their change */
    GHashTable *dropped;  /* MbNotesEntries */
} Sieve;

static GHashTable *marks_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Lends the whole id for an abbreviation, if it names a known commit; else @id itself. */
static const char *expand(const Sieve *sieve, const char *id)
{
    GHashTableIter iterator;
    void *whole = NULL;
    g_hash_table_iter_init(&iterator, sieve->known);
    while (strlen(id) < MB_OID_LENGTH && g_hash_table_iter_next(&iterator, &whole, NULL))
        if (g_str_has_prefix(whole, id))
            return whole;
    return id;
}

/* Returns its id and those that it was picked from; its title with its author and time, which a cherry-pick keeps; and
 * its title with the first pull request that its subject names, which a squashed backport keeps. */
static GPtrArray *list_marks(const Sieve *sieve, const MbCommit *commit)
{
    static MbPattern *tags;
    static MbPattern *numbers;
    mb_pattern_builtin(&tags, "^(?:\\[[^\\]]*\\] *)++", MB_PATTERN_SEARCH);
    mb_pattern_builtin(&numbers, "(?<first>\\(#\\d+\\))(?: \\(#\\d+\\))*+\\s*$", MB_PATTERN_SEARCH);
    GPtrArray *marks = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(marks, g_strdup(commit->id.hex));
    if (commit->parent_count > 1)
        return marks;
    g_auto(GStrv) picked = mb_message_list_picked(commit->message);
    for (char **id = picked; *id; id++)
        g_ptr_array_add(marks, g_strdup(expand(sieve, *id)));
    g_autofree char *tagged = mb_message_read_title(commit->subject);
    g_autofree char *title = mb_pattern_replace(tags, tagged, "");
    g_ptr_array_add(marks,
                    g_strdup_printf("%s %" G_GINT64_FORMAT " %s", commit->author.email, commit->author.time, title));
    g_autoptr(MbMatch) match = mb_pattern_match(numbers, commit->subject, NULL);
    g_autofree char *number = match ? mb_match_group(match, "first") : NULL;
    if (number)
        g_ptr_array_add(marks, g_strconcat(number, title, NULL));
    return marks;
}

static void add_marks(const Sieve *sieve, GHashTable *set, const MbCommit *commit)
{
    g_autoptr(GPtrArray) marks = list_marks(sieve, commit);
    for (guint i = 0; i < marks->len; i++)
        g_hash_table_add(set, g_strdup(marks->pdata[i]));
}

static void add_entry_marks(const Sieve *sieve, GHashTable *set, const MbNotesEntry *entry)
{
    add_marks(sieve, set, entry->last);
    for (guint i = 0; i < entry->parts->len; i++)
        add_marks(sieve, set, entry->parts->pdata[i]);
}

/* Of several cherry-picks that were squashed into @commit, each must be in @set. */
static bool is_among(const Sieve *sieve, GHashTable *set, const MbCommit *commit)
{
    g_autoptr(GPtrArray) marks = list_marks(sieve, commit);
    g_auto(GStrv) picked = mb_message_list_picked(commit->message);
    guint picks = commit->parent_count > 1 ? 0 : g_strv_length(picked);
    guint found_picks = 0;
    for (guint i = 0; i < marks->len; i++) {
        bool is_pick = i >= 1 && i <= picks;
        if (g_hash_table_contains(set, marks->pdata[i]) && (!is_pick || ++found_picks == picks))
            return true;
    }
    return false;
}

/* Whether @set has the entry's merge, or each of its commits. */
static bool is_covered(const Sieve *sieve, GHashTable *set, const MbNotesEntry *entry)
{
    if (entry->last->parent_count > 1 && g_hash_table_contains(set, entry->last->id.hex))
        return true;
    for (guint i = 0; i < entry->parts->len; i++)
        if (!is_among(sieve, set, entry->parts->pdata[i]))
            return false;
    return true;
}

static int newest_first(const void *a, const void *b)
{
    int64_t one = (*(MbCommit *const *)a)->committer.time;
    int64_t other = (*(MbCommit *const *)b)->committer.time;
    return (one < other) - (one > other);
}

/* A change that was reverted among the released commits counts as never released. Where it is among ours too, so does
 * its revert, and the two then cancel here if both have come. */
static void mark_released(Sieve *sieve)
{
    g_autoptr(GPtrArray) commits = g_ptr_array_new();
    g_ptr_array_extend(commits, (GPtrArray *)sieve->facts->released, NULL, NULL);
    g_ptr_array_sort(commits, newest_first);
    g_autoptr(GHashTable) held = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < commits->len; i++)
        g_hash_table_add(held, ((MbCommit *)commits->pdata[i])->id.hex);
    for (guint i = 0; i < commits->len; i++) {
        const MbCommit *commit = commits->pdata[i];
        if (g_hash_table_contains(sieve->undone, commit->id.hex))
            continue;
        g_auto(GStrv) reverted = mb_message_list_reverted(commit->message);
        bool is_void = false;
        for (char **id = reverted; *id && commit->parent_count == 1 && mb_revert_is_revert(commit->subject); id++) {
            const char *whole = expand(sieve, *id);
            if (g_hash_table_contains(held, whole)) {
                g_hash_table_add(sieve->undone, g_strdup(whole));
                is_void |= g_hash_table_contains(sieve->fresh, whole) != 0;
            }
        }
        if (is_void)
            g_hash_table_add(sieve->undone, g_strdup(commit->id.hex));
        else
            add_marks(sieve, sieve->released, commit);
    }
}

static bool is_released(const Sieve *sieve, const MbNotesEntry *entry)
{
    bool is_undone = true;
    for (guint i = 0; is_undone && i < entry->parts->len; i++)
        is_undone = g_hash_table_contains(sieve->undone, ((MbCommit *)entry->parts->pdata[i])->id.hex);
    return !is_undone && !g_hash_table_contains(sieve->undone, entry->last->id.hex) &&
           is_covered(sieve, sieve->released, entry);
}

/* A message may say "reverts" of a commit that does more, so only a title counts. */
static bool is_revert(const MbNotesEntry *entry)
{
    bool are_reverts = true;
    for (guint i = 0; are_reverts && i < entry->parts->len; i++)
        are_reverts = mb_revert_is_revert(((const MbCommit *)entry->parts->pdata[i])->subject);
    return are_reverts || mb_revert_is_revert(entry->title);
}

/* Returns the ids that @revert names. */
static GPtrArray *list_targets(const Sieve *sieve, const MbNotesEntry *revert)
{
    GPtrArray *targets = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < revert->parts->len; i++) {
        g_auto(GStrv) ids = mb_message_list_reverted(((const MbCommit *)revert->parts->pdata[i])->message);
        for (char **id = ids; *id; id++)
            g_ptr_array_add(targets, g_strdup(expand(sieve, *id)));
    }
    return targets;
}

/* A squashed revert may have kept no id, or only that of a commit which was squashed away. Lends the newest entry
 * before @at that it names by number or title, or NULL. */
static MbNotesEntry *find_by_words(const GPtrArray *entries, guint at)
{
    static MbPattern *by_number;
    static MbPattern *by_title;
    mb_pattern_builtin(&by_number, "(?im)^reverts?:? (?:[\\w.-]+/[\\w.-]+)?#(?<number>\\d{1,15})(?: as .*|[.\\s]*)$",
                       MB_PATTERN_SEARCH);
    mb_pattern_builtin(&by_title,
                       "(?i)^(?:\\[[^\\]]*\\] *)*(?:revert:? \"(?<title>.*)\"|revert: (?<title>.*)|reapply "
                       "\"(?<again>.*)\")(?: ?\\[[\\w ]*\\])*$",
                       MB_PATTERN_SEARCH);
    const MbNotesEntry *revert = entries->pdata[at];
    g_autofree char *words =
        g_strjoin("\n", revert->title, revert->last->message, revert->pull ? revert->pull->body : "", NULL);
    g_autoptr(MbMatch) numbered = mb_pattern_match(by_number, words, NULL);
    g_autofree char *digits = numbered ? mb_match_group(numbered, "number") : NULL;
    g_autoptr(MbMatch) titled = mb_pattern_match(by_title, revert->title, NULL);
    g_autofree char *again = titled ? mb_match_group(titled, "again") : NULL;
    g_autofree char *title = again    ? g_strdup_printf("Revert \"%s\"", again)
                             : titled ? mb_match_group(titled, "title")
                                      : NULL;
    int64_t number = digits ? g_ascii_strtoll(digits, NULL, 10) : title ? mb_subject_read_number(title) : 0;
    while (at-- > 0) {
        MbNotesEntry *entry = entries->pdata[at];
        if (number ? entry->number == number : g_strcmp0(entry->title, title) == 0)
            return entry;
    }
    return NULL;
}

/* Lends the merge in @set that brought @entry, or NULL. */
static const MbCommit *find_carrier(GHashTable *set, const MbNotesEntry *entry)
{
    for (guint i = 0; i < entry->carriers->len; i++)
        if (g_hash_table_contains(set, ((const MbCommit *)entry->carriers->pdata[i])->id.hex))
            return entry->carriers->pdata[i];
    return NULL;
}

/* Drops what the revert at @at takes out in whole, with its copies; and the revert too, if that is all it does. */
static void cancel(Sieve *sieve, const GPtrArray *entries, guint at)
{
    g_autoptr(GPtrArray) targets = list_targets(sieve, entries->pdata[at]);
    g_autoptr(GHashTable) named = marks_new();
    bool is_any_known = false;
    for (guint i = 0; i < targets->len; i++) {
        const MbCommit *target = g_hash_table_lookup(sieve->known, targets->pdata[i]);
        g_hash_table_add(named, g_strdup(targets->pdata[i]));
        if (target)
            add_marks(sieve, named, target);
        is_any_known |= target != NULL;
    }
    const MbNotesEntry *by_words = is_any_known ? NULL : find_by_words(entries, at);
    if (by_words)
        add_entry_marks(sieve, named, by_words);

    g_autoptr(GHashTable) cancelled = marks_new();
    for (guint i = 0; i < at && g_hash_table_size(named); i++) {
        const MbCommit *carrier = find_carrier(named, entries->pdata[i]);
        if (carrier)
            add_marks(sieve, cancelled, carrier);
        if (carrier || is_covered(sieve, named, entries->pdata[i])) {
            g_hash_table_add(sieve->dropped, entries->pdata[i]);
            add_entry_marks(sieve, cancelled, entries->pdata[i]);
        }
    }
    bool is_spent = g_hash_table_size(cancelled) > 0;
    for (guint i = 0; is_spent && !by_words && i < targets->len; i++) {
        const MbCommit *target = g_hash_table_lookup(sieve->known, targets->pdata[i]);
        is_spent = target ? is_among(sieve, cancelled, target) : g_hash_table_contains(cancelled, targets->pdata[i]);
    }
    if (is_spent)
        g_hash_table_add(sieve->dropped, entries->pdata[at]);
}

static void remove_dropped(const Sieve *sieve, GPtrArray *entries)
{
    for (guint left = entries->len; left > 0; left--)
        if (g_hash_table_remove(sieve->dropped, entries->pdata[left - 1]))
            g_ptr_array_remove_index(entries, left - 1);
}

void mb_notes_sift(GPtrArray *entries, const MbNotesFacts *facts)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) fresh = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) released = marks_new();
    g_autoptr(GHashTable) undone = marks_new();
    g_autoptr(GHashTable) dropped = g_hash_table_new(NULL, NULL);
    Sieve sieve = { facts, known, fresh, released, undone, dropped };
    for (guint i = 0; i < facts->released->len; i++)
        g_hash_table_insert(known, ((MbCommit *)facts->released->pdata[i])->id.hex, facts->released->pdata[i]);
    for (guint i = 0; i < facts->commits->len; i++) {
        MbCommit *commit = facts->commits->pdata[i];
        g_hash_table_insert(known, commit->id.hex, commit);
        g_hash_table_add(fresh, commit->id.hex);
    }

    mark_released(&sieve);
    for (guint i = 0; i < entries->len; i++)
        if (is_released(&sieve, entries->pdata[i]))
            g_hash_table_add(dropped, entries->pdata[i]);
    remove_dropped(&sieve, entries);

    /* Newest first, so that a revert which is itself reverted takes nothing out. */
    for (guint at = entries->len; at-- > 0;)
        if (!g_hash_table_contains(dropped, entries->pdata[at]) && is_revert(entries->pdata[at]))
            cancel(&sieve, entries, at);
    remove_dropped(&sieve, entries);

    g_autoptr(GHashTable) listed = marks_new();
    for (guint i = 0; i < entries->len; i++) {
        if (is_covered(&sieve, listed, entries->pdata[i]))
            g_hash_table_add(dropped, entries->pdata[i]);
        add_entry_marks(&sieve, listed, entries->pdata[i]);
    }
    remove_dropped(&sieve, entries);
}
