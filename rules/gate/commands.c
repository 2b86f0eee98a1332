/* Finds the commands in a comment. Where Markdown's reading of a line is in doubt, it is no command. */
#include "rules/gate/commands.h"

#include <string.h>

#include "rules/pattern.h"

typedef struct {
    char *fence;    /* the one that opened the block of code that we are in, or NULL */
    bool is_quoted; /* a quote takes in the lines below it, up to a blank one */
    bool is_html_comment;
    int html_depth;    /* of the elements that quote or show code */
    size_t span_ticks; /* the backticks that opened a code span in this paragraph, or 0 */
} Reader;

static void said_free(void *data)
{
    MbSaid *said = data;
    g_free(said->name);
    g_free(said->argument);
    g_free(said);
}

/* Returns whether @line opens, continues or closes a fenced block. */
static bool follow_fence(Reader *reader, const char *line)
{
    static MbPattern *opening;
    static MbPattern *closing;
    mb_pattern_builtin(&opening, "^(?:[ \t]|[-+*][ \t]|\\d{1,9}[.)][ \t])*+(?<fence>`{3,}+(?=[^`]*+$)|~{3,}+)",
                       MB_PATTERN_SEARCH);
    mb_pattern_builtin(&closing, " {0,3}(?<fence>`++|~++)\\s*+", MB_PATTERN_WHOLE);
    g_autoptr(MbMatch) match = mb_pattern_match(reader->fence ? closing : opening, line, NULL);
    g_autofree char *fence = match ? mb_match_group(match, "fence") : NULL;
    if (!reader->fence) {
        reader->fence = g_steal_pointer(&fence);
        return reader->fence != NULL;
    }
    if (fence && g_str_has_prefix(fence, reader->fence))
        g_clear_pointer(&reader->fence, g_free);
    return true;
}

static bool names_quoting_element(const char *text)
{
    static const char *const names[] = { "blockquote", "code",   "details", "kbd",      "pre", "q",
                                         "samp",       "script", "style",   "textarea", "tt" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strncasecmp(text, names[i], strlen(names[i])) == 0 && strchr("> \t", text[strlen(names[i])]))
            return true;
    return false;
}

static void follow_inline(Reader *reader, const char *line)
{
    for (const char *at = line; *at; at++) {
        if (reader->is_html_comment) {
            reader->is_html_comment = strncmp(at, "-->", strlen("-->")) != 0;
        } else if (*at == '`') {
            size_t ticks = strspn(at, "`");
            reader->span_ticks = !reader->span_ticks ? ticks : reader->span_ticks == ticks ? 0 : reader->span_ticks;
            at += ticks - 1;
        } else if (*at == '<' && !reader->span_ticks) {
            reader->is_html_comment = strncmp(at, "<!--", strlen("<!--")) == 0;
            if (names_quoting_element(at + 1))
                reader->html_depth++;
            else if (at[1] == '/' && reader->html_depth > 0 && names_quoting_element(at + 2))
                reader->html_depth--;
        }
    }
}

/* Returns whether @line opens as the writer's own words. */
static bool follow_line(Reader *reader, const char *line)
{
    static MbPattern *quote;
    if (!reader->is_html_comment && follow_fence(reader, line))
        return false;
    if (line[strspn(line, " \t")] == '\0') {
        reader->is_quoted = false;
        reader->span_ticks = 0;
    }
    reader->is_quoted |= mb_pattern_search(&quote, "^(?:[ \t]|[-+*][ \t]|\\d{1,9}[.)][ \t])*+>", line);
    bool is_own = !reader->is_quoted && !reader->is_html_comment && !reader->html_depth && !reader->span_ticks;
    follow_inline(reader, line);
    return is_own;
}

/* Some mail programs put the message that is answered below such a line, with no sign of a quote. */
static bool ends_mail_reply(const char *line)
{
    static MbPattern *divider;
    return mb_pattern_search(&divider, "(?i)^\\s*+(?:-{3,}+ ?(?:original|forwarded) message|_{20}|(?:from|sent): )",
                             line);
}

GPtrArray *mb_commands_read(const char *comment)
{
    static MbPattern *breaks;
    static MbPattern *command;
    mb_pattern_builtin(&breaks, "^\\xef\\xbb\\xbf|\\r\\n?", MB_PATTERN_SEARCH);
    mb_pattern_builtin(&command, " {0,3}/(?<name>[A-Za-z][A-Za-z-]{0,30})(?:(?:[ \t]|\\xc2\\xa0)(?<argument>.*+))?",
                       MB_PATTERN_WHOLE);
    g_autofree char *text = mb_pattern_replace(breaks, comment, "\n");
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    GPtrArray *commands = g_ptr_array_new_with_free_func(said_free);
    Reader reader = { 0 };
    for (char **line = lines; *line && !ends_mail_reply(*line) && commands->len < MB_COMMANDS_PER_COMMENT; line++) {
        g_autoptr(MbMatch) match = follow_line(&reader, *line) ? mb_pattern_match(command, *line, NULL) : NULL;
        if (!match)
            continue;
        g_autofree char *name = mb_match_group(match, "name");
        char *argument = mb_match_group(match, "argument");
        const MbSaid said = { g_ascii_strdown(name, -1), argument ? g_strstrip(argument) : g_strdup("") };
        g_ptr_array_add(commands, g_memdup2(&said, sizeof said));
    }
    g_free(reader.fence);
    return commands;
}
