/* Merges three lists of a changelog's parts, whatever their level. */
#include "rules/resolve/parts.h"

void mb_ruling_note(MbRuling *ruling, MbCertainty certainty, const char *rule)
{
    if (!ruling->rule || certainty > ruling->certainty)
        *ruling = (MbRuling){ certainty, rule };
}

static const MbPart *part_at(const GPtrArray *parts, guint index)
{
    return index < parts->len ? parts->pdata[index] : NULL;
}

GHashTable *mb_parts_index(const GPtrArray *parts)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < parts->len; i++)
        g_hash_table_insert(index, part_at(parts, i)->key, parts->pdata[i]);
    return index;
}

/* Positive if most releases are newer than the one before them. */
static int trend(const GPtrArray *parts)
{
    int sum = 0;
    for (guint i = 1; i < parts->len; i++) {
        int order = mb_outline_compare(part_at(parts, i)->key, part_at(parts, i - 1)->key);
        sum += (order > 0) - (order < 0);
    }
    return sum;
}

static bool goes_before(const MbPart *source, const MbPart *target, bool oldest_first)
{
    if (!*source->key || !*target->key)
        return !*source->key;
    int order = mb_outline_compare(source->key, target->key);
    return oldest_first ? order < 0 : order > 0;
}

GArray *mb_parts_match(const GPtrArray *base, const GPtrArray *target, const GPtrArray *source)
{
    g_autoptr(GHashTable) in_base = mb_parts_index(base);
    g_autoptr(GHashTable) in_target = mb_parts_index(target);
    g_autoptr(GHashTable) in_source = mb_parts_index(source);
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof(MbSides));
    bool oldest_first = trend(target) + trend(source) > 0;
    for (guint i = 0, j = 0; i < target->len || j < source->len;) {
        const MbPart *t = part_at(target, i);
        const MbPart *s = part_at(source, j);
        bool t_alone = t && !g_hash_table_contains(in_source, t->key);
        bool s_alone = s && !g_hash_table_contains(in_target, s->key);
        MbSides match;
        if (s_alone && (!t_alone || goes_before(s, t, oldest_first)))
            match = (MbSides){ g_hash_table_lookup(in_base, s->key), NULL, s };
        else if (t_alone)
            match = (MbSides){ g_hash_table_lookup(in_base, t->key), t, NULL };
        else if (t && s && g_str_equal(t->key, s->key))
            match = (MbSides){ g_hash_table_lookup(in_base, t->key), t, s };
        else
            return NULL;
        i += match.target != NULL;
        j += match.source != NULL;
        g_array_append_val(matches, match);
    }
    return g_steal_pointer(&matches);
}

static void append(GString *text, MbSpan lines)
{
    for (guint i = 0; i < lines.count; i++)
        g_string_append(text, lines.items[i]);
}

char *mb_part_text(const MbPart *part)
{
    GString *text = g_string_new(NULL);
    if (part) {
        append(text, part->head);
        append(text, part->lead);
        append(text, part->body);
    }
    return g_string_free(text, false);
}

bool mb_part_equal(const MbPart *a, const MbPart *b)
{
    if (!a || !b)
        return a == b;
    return mb_span_equal(a->head, b->head) && mb_span_equal(a->lead, b->lead) && mb_span_equal(a->body, b->body);
}

bool mb_sides_pick(MbSides match, const MbPart **outcome)
{
    if (mb_part_equal(match.base, match.target))
        *outcome = match.source;
    else if (mb_part_equal(match.base, match.source) || mb_part_equal(match.target, match.source))
        *outcome = match.target;
    else
        return false;
    return true;
}

MbSpan mb_span_pick(MbSpan base, MbSpan target, MbSpan source)
{
    return mb_span_equal(base, target) ? source : target;
}

static bool has_gap(const MbPart *part)
{
    return part && !part->last;
}

static bool follows(const MbPart *below, const MbPart *above)
{
    return below && above && below->previous == above;
}

static MbSpan gap_between(MbSides above, MbSides below)
{
    bool in_target = follows(below.target, above.target);
    bool in_source = follows(below.source, above.source);
    if (in_target != in_source)
        return in_target ? above.target->gap : above.source->gap;
    if (has_gap(above.base) && has_gap(above.target) && has_gap(above.source))
        return mb_span_pick(above.base->gap, above.target->gap, above.source->gap);
    if (has_gap(above.target))
        return above.target->gap;
    if (has_gap(above.source))
        return above.source->gap;
    const MbPart *next = below.target ? below.target : below.source;
    /* A heading that opened its list has no gap before it; it gets the one that it keeps from its own text. */
    return next->previous ? next->previous->gap : next->lead;
}

void mb_joiner_add(MbJoiner *joiner, MbSides match, const char *text)
{
    if (!*text)
        return;
    if (joiner->text->len)
        append(joiner->text, gap_between(joiner->previous, match));
    g_string_append(joiner->text, text);
    joiner->previous = match;
}
