/* Pairs deleted files with added ones in git's order: equal content, then equal names, then the most alike. */
#include "bot/git/merge/renames.h"

#include "bot/git/merge/content.h"
#include "bot/git/merge/similarity.h"
#include "bot/git/private.h"
#include "bot/git/tree.h"

#define EMPTY_BLOB "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"

/* git's defaults. */
static const double RENAME_SHARE = 0.5;
static const double SAME_NAME_SHARE = 0.75;
static const guint TWIN_LIMIT = 100;
static const guint64 PAIR_LIMIT = 7000 * 7000;

/* One end of a possible rename: a file that the side deleted, or one that it added. */
typedef struct {
    MbPathChange *change;
    MbEntry entry;
    const char *name; /* the last part of its path */
    bool contested;   /* deleted, and touched by the other side too: only then does a rename alter the merge */
    bool paired;
    unsigned likenesses;        /* with how many other ends git might pair it */
    size_t size;                /* 0 until it is known */
    MbFingerprint *fingerprint; /* made when first needed */
} End;

typedef struct {
    MbRepo *repo;
    MbChanges *changes;
    GPtrArray *deleted; /* of End */
    GPtrArray *added;
    GHashTable *moves; /* from the MbPathChange of a contested file to that of its new path */
} Search;

typedef struct {
    End *from;
    End *to;
    double share;
} Likeness;

static void end_free(void *data)
{
    End *end = data;
    mb_fingerprint_free(end->fingerprint);
    g_free(end);
}

static void add_end(GPtrArray *ends, MbPathChange *change, MbEntry entry, bool contested)
{
    if (g_str_equal(entry.id.hex, EMPTY_BLOB)) /* git takes no empty file for a rename */
        return;
    const char *slash = strrchr(change->path, '/');
    End *end = g_new(End, 1);
    *end = (End){ .change = change, .entry = entry, .name = slash ? slash + 1 : change->path, .contested = contested };
    g_ptr_array_add(ends, end);
}

static void pair(Search *search, End *from, End *to)
{
    from->paired = to->paired = true;
    if (from->contested)
        g_hash_table_insert(search->moves, from->change, to->change);
}

static void note_unsure(Search *search, const End *from)
{
    mb_changes_note_risk(search->changes, "it is unclear whether '%s' was moved, or where to", from->change->path);
}

static const char *id_of(const End *end)
{
    return end->entry.id.hex;
}

static const char *name_of(const End *end)
{
    return end->name;
}

/* Returns arrays of the unpaired ends, by key. */
static GHashTable *group(const GPtrArray *ends, const char *(*key_of)(const End *end))
{
    GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < ends->len; i++) {
        End *end = ends->pdata[i];
        if (end->paired)
            continue;
        if (!g_hash_table_contains(groups, key_of(end)))
            g_hash_table_insert(groups, (char *)key_of(end), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, key_of(end)), end);
    }
    return groups;
}

/* Of deleted files with the content of @to, returns the first with its name, or else the first. */
static End *choose_twin(const GPtrArray *twins, const End *to)
{
    End *first = NULL;
    for (guint i = 0, tried = 0; twins && i < twins->len && tried < TWIN_LIMIT; i++) {
        End *from = twins->pdata[i];
        if (from->paired || !mb_entry_same_type(from->entry, to->entry))
            continue;
        tried++;
        if (g_str_equal(from->name, to->name))
            return from;
        first = first ? first : from;
    }
    return first;
}

static void pair_by_content(Search *search)
{
    g_autoptr(GHashTable) deleted = group(search->deleted, id_of);
    g_autoptr(GHashTable) added = group(search->added, id_of);
    for (guint i = 0; i < search->added->len; i++) {
        End *to = search->added->pdata[i];
        End *from = choose_twin(g_hash_table_lookup(deleted, id_of(to)), to);
        if (from)
            pair(search, from, to);
    }
    for (guint i = 0; i < search->deleted->len; i++) {
        const End *from = search->deleted->pdata[i];
        const GPtrArray *twins = g_hash_table_lookup(deleted, id_of(from));
        const GPtrArray *copies = g_hash_table_lookup(added, id_of(from));
        if (from->contested && copies && (twins->len > 1 || copies->len > 1))
            note_unsure(search, from);
    }
}

static bool measure(MbRepo *repo, End *end)
{
    if (end->size > 0)
        return true;
    git_oid id = mb_oid_to_git(end->entry.id);
    git_object_t type = GIT_OBJECT_INVALID;
    g_autoptr(git_odb) odb = NULL;
    return git_repository_odb(&odb, repo->git) == 0 && git_odb_read_header(&end->size, &type, odb, &id) == 0;
}

static bool take_fingerprint(MbRepo *repo, End *end)
{
    if (end->fingerprint)
        return true;
    g_autoptr(GBytes) content = mb_blob_read(repo, end->entry.id, MB_CONTENT_LIMIT, NULL);
    end->fingerprint = content ? mb_fingerprint_new(content) : NULL;
    return content != NULL;
}

/* A blob that cannot be read, as in a partial copy, is like no other, and that is a risk. */
static MbSimilarity compare(Search *search, End *from, End *to)
{
    if (!mb_entry_is_file(from->entry) || !mb_entry_is_file(to->entry))
        return (MbSimilarity){ 0 };
    bool measured = measure(search->repo, from) && measure(search->repo, to);
    if (measured && (double)MIN(from->size, to->size) < RENAME_SHARE * (double)MAX(from->size, to->size))
        return (MbSimilarity){ 0 };
    if (measured && take_fingerprint(search->repo, from) && take_fingerprint(search->repo, to))
        return mb_fingerprint_compare(from->fingerprint, to->fingerprint);
    note_unsure(search, from);
    return (MbSimilarity){ 0 };
}

static bool is_near(MbSimilarity similarity, double share)
{
    return ABS(similarity.share - share) < similarity.margin;
}

/* Pairs files whose name occurs once among the deleted and once among the added. */
static void pair_by_name(Search *search)
{
    g_autoptr(GHashTable) deleted = group(search->deleted, name_of);
    g_autoptr(GHashTable) added = group(search->added, name_of);
    for (guint i = 0; i < search->deleted->len; i++) {
        End *from = search->deleted->pdata[i];
        const GPtrArray *rivals = g_hash_table_lookup(deleted, from->name);
        const GPtrArray *namesakes = g_hash_table_lookup(added, from->name);
        if (from->paired || !from->contested || !namesakes || namesakes->len > 1 || rivals->len > 1)
            continue;
        MbSimilarity similarity = compare(search, from, namesakes->pdata[0]);
        if (similarity.share >= SAME_NAME_SHARE + similarity.margin)
            pair(search, from, namesakes->pdata[0]);
    }
}

static int compare_likenesses(const void *a, const void *b)
{
    const Likeness *one = a;
    const Likeness *two = b;
    if (one->share != two->share)
        return one->share < two->share ? 1 : -1;
    return g_str_equal(two->from->name, two->to->name) - g_str_equal(one->from->name, one->to->name);
}

static GArray *find_likenesses(Search *search, const GPtrArray *deleted, const GPtrArray *added)
{
    GArray *likenesses = g_array_new(false, false, sizeof(Likeness));
    for (guint i = 0; i < added->len; i++) {
        for (guint j = 0; j < deleted->len; j++) {
            End *from = deleted->pdata[j];
            End *to = added->pdata[i];
            MbSimilarity similarity = compare(search, from, to);
            if (is_near(similarity, RENAME_SHARE))
                note_unsure(search, from);
            if (similarity.share < RENAME_SHARE)
                continue;
            if (from->likenesses++ > 0 || to->likenesses > 0)
                note_unsure(search, from);
            to->likenesses++;
            g_array_append_vals(likenesses, &(Likeness){ from, to, similarity.share }, 1);
        }
    }
    g_array_sort(likenesses, compare_likenesses);
    return likenesses;
}

static GPtrArray *list_unpaired(const GPtrArray *ends, bool only_contested)
{
    GPtrArray *unpaired = g_ptr_array_new();
    for (guint i = 0; i < ends->len; i++) {
        End *end = ends->pdata[i];
        if (!end->paired && (end->contested || !only_contested))
            g_ptr_array_add(unpaired, end);
    }
    return unpaired;
}

static void pair_by_likeness(Search *search)
{
    g_autoptr(GPtrArray) deleted = list_unpaired(search->deleted, true);
    g_autoptr(GPtrArray) added = list_unpaired(search->added, false);
    if ((guint64)deleted->len * added->len > PAIR_LIMIT) {
        note_unsure(search, deleted->pdata[0]);
        return;
    }
    g_autoptr(GArray) likenesses = find_likenesses(search, deleted, added);
    for (guint i = 0; i < likenesses->len; i++) {
        const Likeness *likeness = &g_array_index(likenesses, Likeness, i);
        if (!likeness->from->paired && !likeness->to->paired)
            pair(search, likeness->from, likeness->to);
    }
}

static GHashTable *find_moves(MbRepo *repo, MbChanges *changes, MbSide side)
{
    g_autoptr(GPtrArray) deleted = g_ptr_array_new_with_free_func(end_free);
    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func(end_free);
    bool any_contested = false;
    for (guint i = 0; i < changes->list->len; i++) {
        MbPathChange *change = changes->list->pdata[i];
        if (mb_change_adds(change, side)) {
            add_end(added, change, change->sides[side], false);
        } else if (mb_change_deletes(change, side)) {
            bool contested = mb_change_touches(change, mb_side_other(side));
            add_end(deleted, change, change->base, contested);
            any_contested |= contested;
        }
    }
    Search search = { repo, changes, deleted, added, g_hash_table_new(NULL, NULL) };
    if (any_contested) {
        pair_by_content(&search);
        pair_by_name(&search);
        pair_by_likeness(&search);
    }
    return search.moves;
}

/* Follows the file @from, which @side moved to @to, and the other side to @other_to unless that is NULL. */
static void follow(MbPathChange *from, MbSide side, MbPathChange *to, MbPathChange *other_to)
{
    MbSide other = mb_side_other(side);
    if (other_to && other_to != to) {
        mb_change_clash(from, MB_CLASH_LAYOUT, "moved to a different place on each side");
    } else if (other_to) {
        to->base = from->base;
    } else if (mb_change_deletes(from, other)) {
        mb_change_clash(to, MB_CLASH_LAYOUT, "moved here on one side and deleted on the other");
    } else if (to->sides[other].mode != MB_MODE_ABSENT) {
        mb_change_clash(to, MB_CLASH_LAYOUT, "moved here on one side, while the other put another file here");
    } else if (!mb_entry_same_type(from->base, from->sides[other])) {
        mb_change_clash(to, MB_CLASH_LAYOUT, "moved here on one side and changed in type on the other");
    } else {
        to->base = from->base;
        to->sides[other] = from->sides[other];
        from->sides[other] = (MbEntry){ 0 };
    }
}

void mb_renames_follow(MbRepo *repo, MbChanges *changes)
{
    g_autoptr(GHashTable) by_target = find_moves(repo, changes, MB_SIDE_TARGET);
    g_autoptr(GHashTable) by_source = find_moves(repo, changes, MB_SIDE_SOURCE);
    for (guint i = 0; i < changes->list->len; i++) {
        MbPathChange *from = changes->list->pdata[i];
        MbPathChange *in_target = g_hash_table_lookup(by_target, from);
        MbPathChange *in_source = g_hash_table_lookup(by_source, from);
        if (in_target)
            follow(from, MB_SIDE_TARGET, in_target, in_source);
        else if (in_source)
            follow(from, MB_SIDE_SOURCE, in_source, NULL);
    }
}
