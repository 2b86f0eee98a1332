/* The marks by which the bot knows its own work again. */
#include "rules/marker.h"

#include "rules/pattern.h"
#include "rules/text.h"

#define SEAL "Mergebot-Tree: "

enum {
    BODY_LIMIT = 64000 /* GitHub takes 65,536 characters */
};

static const char *const stage_names[] = {
    [MB_STAGE_UNMARKED] = "",         [MB_STAGE_LANDING] = "landing",   [MB_STAGE_WAITING] = "waiting",
    [MB_STAGE_CONFLICT] = "conflict", [MB_STAGE_PROPOSED] = "proposed", [MB_STAGE_WITHDRAWN] = "withdrawn",
};

static const MbPattern *marker_pattern(void)
{
    static MbPattern *pattern;
    return mb_pattern_builtin(&pattern,
                              "<!-- mergebot:pull stage=(?<stage>\\w+) source=(?<source>\\w*) head=(?<head>\\w*)"
                              "(?: dropped=(?<dropped>\\w+))?[^>\\n]*-->(?<notes>(?s).*)",
                              MB_PATTERN_SEARCH);
}

MbMarker mb_marker_read(const char *body)
{
    g_autoptr(MbMatch) match = mb_pattern_match(marker_pattern(), body, NULL);
    if (!match)
        return (MbMarker){ 0 };
    g_autofree char *stage = mb_match_group(match, "stage");
    g_autofree char *source = mb_match_group(match, "source");
    g_autofree char *head = mb_match_group(match, "head");
    g_autofree char *dropped = mb_match_group(match, "dropped");

    MbMarker marker = { MB_STAGE_UNMARKED, mb_oid_parse(source), mb_oid_parse(head), mb_oid_parse(dropped) };
    for (size_t i = 0; i < G_N_ELEMENTS(stage_names); i++)
        if (g_str_equal(stage, stage_names[i]))
            marker.stage = (MbStage)i;
    return marker;
}

char *mb_marker_write(const char *body, MbMarker marker, const char *former)
{
    g_autoptr(MbMatch) match = mb_pattern_match(marker_pattern(), former, NULL);
    g_autofree char *notes = match ? mb_match_group(match, "notes") : g_strdup("");
    g_autofree char *unmarked = mb_pattern_replace(marker_pattern(), body, "");
    g_autofree char *text = mb_text_shorten(g_strstrip(unmarked), BODY_LIMIT - MIN(strlen(notes), BODY_LIMIT / 2));
    return g_strdup_printf("%s\n\n<!-- mergebot:pull stage=%s source=%s head=%s%s%s -->%s", text,
                           stage_names[marker.stage], marker.source.hex, marker.head.hex,
                           mb_oid_is_set(marker.dropped) ? " dropped=" : "", marker.dropped.hex, notes);
}

char *mb_seal_message(const char *message, MbOid tree)
{
    return g_strconcat(message, SEAL, tree.hex, "\n", NULL);
}

bool mb_seal_is_intact(const MbCommit *commit)
{
    g_autofree char *seal = mb_seal_message("\n", commit->tree);
    return g_str_has_suffix(commit->message, seal) && commit->author.time == commit->committer.time &&
           g_str_equal(commit->author.email, commit->committer.email);
}

bool mb_seal_is_present(const char *message)
{
    static MbPattern *pattern;
    return mb_pattern_test(mb_pattern_builtin(&pattern, "\\n" SEAL "[0-9a-f]{40}$", MB_PATTERN_SEARCH), message);
}
