/* What a commit's message says about where its change came from, and about what it undoes. */
#include "rules/revert/message.h"

#include "rules/pattern.h"

bool mb_revert_is_revert(const char *message)
{
    static MbPattern *revert;
    mb_pattern_builtin(&revert,
                       "(?im)\\A(?:Merge pull request (?:'|.*\\s+))?(?:\\[[^\\]\\n]*\\] *)*(?:revert|reapply)\\b"
                       "|^[ \\t]*This reverts commit [0-9a-f]{7}|\\AMerge .*\\bmergebot/revert/",
                       MB_PATTERN_SEARCH);
    return mb_pattern_test(revert, message);
}

/* Returns the group `id` of each line that matches. */
static GStrv list_ids(const MbPattern *pattern, const char *message)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    g_auto(GStrv) lines = mb_pattern_test(pattern, message) ? g_strsplit(message, "\n", -1) : NULL;
    for (char **line = lines; line && *line; line++) {
        g_autoptr(MbMatch) match = mb_pattern_match(pattern, *line, NULL);
        g_autofree char *id = match ? mb_match_group(match, "id") : NULL;
        if (id)
            g_strv_builder_add(ids, id);
    }
    return g_strv_builder_end(ids);
}

GStrv mb_message_list_reverted(const char *message)
{
    static MbPattern *line;
    mb_pattern_builtin(&line, "(?m)^[ \\t]*+This reverts commit (?<id>[0-9a-f]{7,40})\\b", MB_PATTERN_SEARCH);
    return list_ids(line, message);
}

GStrv mb_message_list_picked(const char *message)
{
    static MbPattern *line;
    mb_pattern_builtin(&line, "\\(cherry picked from commit (?<id>[0-9a-f]{7,40})\\)", MB_PATTERN_SEARCH);
    return list_ids(line, message);
}

bool mb_ids_name(GStrv ids, MbOid commit)
{
    for (char **id = ids; *id; id++)
        if (g_str_has_prefix(commit.hex, *id))
            return true;
    return false;
}

int64_t mb_subject_read_number(const char *subject)
{
    static MbPattern *pattern;
    mb_pattern_builtin(&pattern,
                       "^Merge pull request (?:#(?<number>\\d{1,15}) |'.*' \\([#!](?<number>\\d{1,15})\\) from )"
                       "|\\(#(?<number>\\d{1,15})\\)\\s*$",
                       MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, subject, NULL);
    g_autofree char *number = match ? mb_match_group(match, "number") : NULL;
    return number ? g_ascii_strtoll(number, NULL, 10) : 0;
}

char *mb_message_read_title(const char *message)
{
    static MbPattern *merge;
    static MbPattern *numbers;
    mb_pattern_builtin(&merge, "\\AMerge pull request (?:#\\d+ .*\\n\\s*(?<title>\\S.*)|'(?<title>.*)' \\([#!]\\d+\\))",
                       MB_PATTERN_SEARCH);
    mb_pattern_builtin(&numbers, "(?: \\(#\\d+\\))++(?=\"*$)", MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = mb_pattern_match(merge, message, NULL);
    g_autofree char *line = match ? mb_match_group(match, "title") : g_strndup(message, strcspn(message, "\n"));
    return mb_pattern_replace(numbers, g_strstrip(line), "");
}

bool mb_message_is_signed_off(const char *message)
{
    static MbPattern *trailer;
    return mb_pattern_search(&trailer, "(?im)^Signed-off-by: ", message);
}

bool mb_messages_take_subject(GPtrArray *messages, const MbCommit *commit)
{
    g_autofree char *subject = g_strstrip(g_utf8_make_valid(commit->subject, -1));
    for (guint i = 0; i < messages->len; i++) {
        g_autofree char *other = g_strstrip(g_strndup(messages->pdata[i], strcspn(messages->pdata[i], "\r\n")));
        if (g_str_equal(subject, other)) {
            g_ptr_array_remove_index(messages, i);
            return true;
        }
    }
    return false;
}
