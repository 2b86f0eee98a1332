/* Whether a version branch has swallowed a newer one. */
#include "rules/chain/swallowed.h"

/* Each suspect release costs a walk through history. */
#define SUSPECT_LIMIT 12
#define CLOCK_SKEW MB_DAY

static bool has_newer_branch(const MbSwallowFacts *facts, MbNumber version)
{
    for (unsigned i = 0; i < facts->lines->len; i++) {
        MbNumber line = g_array_index(facts->lines, MbNumber, i);
        if (mb_number_precedes(facts->source.number, line) && mb_number_covers(line, version))
            return true;
    }
    return false;
}

/* release/1.2.0 may go on to 1.2.1, unless that has a branch of its own. */
static bool is_past_line(const MbSwallowFacts *facts, MbNumber version)
{
    MbNumber line = facts->source.number;
    return mb_number_precedes(line, version) &&
           (!mb_number_covers(mb_number_minor_line(line), version) || has_newer_branch(facts, version));
}

bool mb_swallowed_suspect_version(const MbSwallowFacts *facts)
{
    return is_past_line(facts, mb_number_parse(facts->source.version, "."));
}

char *mb_swallowed_by_version(const MbSwallowFacts *facts, const GPtrArray *earlier)
{
    MbNumber line = mb_number_minor_line(facts->source.number);
    bool is_a_branch = has_newer_branch(facts, mb_number_parse(facts->source.version, "."));
    for (unsigned i = 0; i < earlier->len; i++) {
        MbNumber before = mb_number_parse(earlier->pdata[i], ".");
        if (!is_past_line(facts, before) && (is_a_branch || mb_number_covers(line, before)))
            return g_strdup_printf("%s declares version %s, which is past its own line: a newer branch seems to have "
                                   "been merged into it.",
                                   facts->source.name, facts->source.version);
    }
    return NULL;
}

static int compare_releases(const void *a, const void *b)
{
    return mb_number_compare((*(MbRelease *const *)a)->number, (*(MbRelease *const *)b)->number);
}

GPtrArray *mb_swallowed_suspect_releases(const MbSwallowFacts *facts, const GPtrArray *releases, int64_t tip_time)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, (GPtrArray *)releases, NULL, NULL);
    g_ptr_array_sort(sorted, compare_releases);

    /* A higher number from before the first of the lower ones belongs to a numbering that the project gave up. */
    int64_t numbering_began = INT64_MAX;
    GPtrArray *suspects = g_ptr_array_new();
    MbNumber line = { 0 };
    for (unsigned i = 0; i < sorted->len && suspects->len < SUSPECT_LIMIT; i++) {
        MbRelease *release = sorted->pdata[i];
        if (!is_past_line(facts, release->number)) {
            numbering_began = MIN(numbering_began, release->time);
            continue;
        }
        bool given_up = numbering_began != INT64_MAX && release->time < numbering_began &&
                        !has_newer_branch(facts, release->number);
        if (given_up || release->time > tip_time + CLOCK_SKEW || mb_number_covers(line, release->number))
            continue;
        line = mb_number_minor_line(release->number);
        g_ptr_array_add(suspects, release);
    }
    return suspects;
}

char *mb_swallowed_by_release(const MbSwallowFacts *facts, const MbRelease *contained)
{
    return g_strdup_printf(
        "%s contains the release %s of a newer line: a newer branch seems to have been merged into it.",
        facts->source.name, contained->tag);
}
