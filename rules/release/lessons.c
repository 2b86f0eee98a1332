/* Remembers what earlier bumps did with each place where a version stands. */
#include "rules/release/lessons.h"

#include <string.h>

#include "rules/release/spelling.h"

#define MENTION_LIMIT 5000 /* a file with more numbers is data, and no evidence */

typedef struct {
    MbNumber line; /* after the last bump */
    unsigned steps;
} Companion;

struct MbLessons {
    GHashTable *places;     /* to MbLesson */
    GHashTable *companions; /* a place in the tree's scope to Companion */
    GPtrArray *companion_lines;
};

MbLessons *mb_lessons_new(void)
{
    MbLessons *lessons = g_new(MbLessons, 1);
    *lessons = (MbLessons){ g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            g_ptr_array_new_with_free_func(g_free) };
    return lessons;
}

void mb_lessons_free(MbLessons *lessons)
{
    if (!lessons)
        return;
    g_hash_table_unref(lessons->places);
    g_hash_table_unref(lessons->companions);
    g_ptr_array_unref(lessons->companion_lines);
    g_free(lessons);
}

static char *name_place(MbScope scope, const char *path, const MbMention *mention)
{
    return g_strdup_printf("%d %d %s\n%s\n%s", scope, mention->token->kind, scope == MB_SCOPE_TREE ? "" : path,
                           scope == MB_SCOPE_LINE ? mention->shape : mention->subject, mention->token->link);
}

static void note(MbLessons *lessons, const char *path, const MbMention *mention, MbLesson news)
{
    for (MbScope scope = MB_SCOPE_LINE; scope <= MB_SCOPE_TREE; scope++) {
        g_autofree char *place = name_place(scope, path, mention);
        MbLesson *lesson = g_hash_table_lookup(lessons->places, place);
        if (!lesson) {
            lesson = g_new0(MbLesson, 1);
            g_hash_table_insert(lessons->places, g_steal_pointer(&place), lesson);
        }
        lesson->stepped |= news.stepped;
        lesson->kept |= news.kept;
        lesson->unrelated |= news.unrelated;
        lesson->unsuffixed |= news.unsuffixed;
        if (!lesson->padded && !lesson->unpadded) { /* the newest spelling holds */
            lesson->padded = news.padded;
            lesson->unpadded = news.unpadded;
        }
    }
}

MbLesson mb_lessons_ask(const MbLessons *lessons, MbScope scope, const char *path, const MbMention *mention)
{
    g_autofree char *place = name_place(scope, path, mention);
    const MbLesson *lesson = g_hash_table_lookup(lessons->places, place);
    return lesson ? *lesson : (MbLesson){ 0 };
}

static void note_companion(MbLessons *lessons, MbPastStep bump, const MbMention *was, const MbMention *now)
{
    const MbNumber from = was->token->number;
    const MbNumber to = mb_number_minor_line(now->token->number);
    if (from.parts[0] != to.parts[0] || from.parts[1] + 1 != to.parts[1] || !*now->subject || !*now->token->link)
        return;
    g_autofree char *place = name_place(MB_SCOPE_TREE, NULL, now);
    Companion *known = g_hash_table_lookup(lessons->companions, place);
    if (bump.is_last && !known) {
        g_hash_table_insert(lessons->companions, g_steal_pointer(&place),
                            g_memdup2(&(Companion){ to, 1 }, sizeof(Companion)));
        g_autofree char *line = g_strdup_printf("%u.%u", to.parts[0], to.parts[1]);
        if (!g_ptr_array_find_with_equal_func(lessons->companion_lines, line, g_str_equal, NULL))
            g_ptr_array_add(lessons->companion_lines, g_steal_pointer(&line));
    } else if (!bump.is_last && known && known->line.parts[0] == to.parts[0] &&
               known->line.parts[1] == to.parts[1] + 1) {
        known->steps = 2;
    }
}

unsigned mb_lessons_count_companion_steps(const MbLessons *lessons, const MbMention *mention)
{
    g_autofree char *place = name_place(MB_SCOPE_TREE, NULL, mention);
    const Companion *known = g_hash_table_lookup(lessons->companions, place);
    return known && mb_number_covers(known->line, mention->token->number) ? known->steps : 0;
}

const GPtrArray *mb_lessons_get_companion_lines(const MbLessons *lessons)
{
    return lessons->companion_lines;
}

/* @now is NULL where it is not known what became of the mention. */
static void learn_one(MbLessons *lessons, MbPastStep bump, const char *path, const MbMention *was, const MbMention *now)
{
    bool had_version = mb_number_covers(bump.from, was->token->number);
    bool stepped = had_version && now && mb_number_covers(bump.to, now->token->number);
    MbLesson news = { 0 };
    if (bump.is_last)
        news = (MbLesson){ .stepped = stepped,
                           .kept = had_version && !stepped,
                           .unrelated = !had_version,
                           .unsuffixed = stepped && !mb_token_has_qualifier(now->token->text) };
    if (stepped) {
        const char *text = mb_version_shows_padding(now->token->text) ? now->token->text : was->token->text;
        news.padded = mb_token_is_padded(text);
        news.unpadded = mb_version_shows_padding(text) && !news.padded;
    } else if (now) {
        note_companion(lessons, bump, was, now);
    }
    note(lessons, path, was, news);
}

/* Returns a table from each shape to an array that lends its mentions. */
static GHashTable *group_by_shape(const GPtrArray *mentions)
{
    GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < mentions->len; i++) {
        MbMention *mention = mentions->pdata[i];
        if (!g_hash_table_contains(groups, mention->shape))
            g_hash_table_insert(groups, mention->shape, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, mention->shape), mention);
    }
    return groups;
}

void mb_lessons_learn(MbLessons *lessons, MbPastStep bump, const char *path, const char *before, const char *after)
{
    const MbMentionSearch all = { .limit = MENTION_LIMIT };
    g_autoptr(GPtrArray) old = mb_mentions_find(before, all);
    if (old->len > MENTION_LIMIT)
        return;
    g_autoptr(GPtrArray) new = g_str_equal(before, after) ? g_ptr_array_ref(old) : mb_mentions_find(after, all);
    g_autoptr(GHashTable) old_groups = group_by_shape(old);
    g_autoptr(GHashTable) new_groups = group_by_shape(new);
    for (guint i = 0; i < old->len; i++) {
        const MbMention *first = old->pdata[i];
        const GPtrArray *was = g_hash_table_lookup(old_groups, first->shape);
        const GPtrArray *now = g_hash_table_lookup(new_groups, first->shape);
        /* A line that was reworded teaches nothing. One that got a sibling is in a list that grows. */
        for (guint j = 0; now && was->pdata[0] == first && j < was->len; j++)
            learn_one(lessons, bump, path, was->pdata[j], was->len == now->len ? now->pdata[j] : NULL);
    }
}

void mb_lessons_learn_refs(MbLessons *lessons, const char *path, const char *text, const char *sibling,
                           const char *trunk)
{
    const MbMentionSearch search = { (const char *const[]){ sibling, trunk, NULL }, sibling, trunk, MENTION_LIMIT };
    g_autoptr(GPtrArray) mentions = mb_mentions_find(text, search);
    for (guint i = 0; i < mentions->len; i++) {
        const MbMention *mention = mentions->pdata[i];
        bool stepped = mention->token->owner == MB_OF_SOURCE;
        if (mention->token->kind == MB_TOKEN_BRANCH)
            note(lessons, path, mention, (MbLesson){ .stepped = stepped, .kept = !stepped });
    }
}
