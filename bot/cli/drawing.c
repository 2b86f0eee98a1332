/* What `status` and `where` share in showing a repository. */
#include "bot/cli/drawing.h"

#include <stdio.h>

#include "bot/cli/output.h"
#include "rules/text.h"

enum {
    PATHS_SHOWN = 3
};

size_t mb_draw_measure(const char *text)
{
    g_autofree char *line = mb_text_line(text);
    size_t columns = 0;
    for (const char *at = line; *at; at = g_utf8_next_char(at))
        if (!g_unichar_iszerowidth(g_utf8_get_char(at)))
            columns += g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
    return columns;
}

void mb_draw(MbInk ink, size_t width, const char *format, ...)
{
    static const char *const codes[] = {
        [MB_INK_BOLD] = "1", [MB_INK_FAINT] = "2", [MB_INK_GOOD] = "32", [MB_INK_PENDING] = "33", [MB_INK_BAD] = "31"
    };
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = mb_text_line(text);
    if (codes[ink] && mb_output_has_colour())
        printf("\033[%sm%s\033[0m", codes[ink], line);
    else
        printf("%s", line);
    for (size_t columns = mb_draw_measure(text); columns < width; columns++)
        putchar(' ');
}

MbLook mb_lag_get_look(const MbLag *lag)
{
    static const MbLook looks[] = {
        [MB_LAG_UP_TO_DATE] = { "up-to-date", MB_INK_GOOD }, [MB_LAG_BEHIND] = { "behind", MB_INK_PENDING },
        [MB_LAG_WAITING] = { "waiting", MB_INK_PENDING },    [MB_LAG_PROPOSED] = { "proposed", MB_INK_PENDING },
        [MB_LAG_CONFLICT] = { "conflict", MB_INK_BAD },
    };
    return looks[lag->state];
}

void mb_lag_draw_cause(const MbLag *lag)
{
    mb_draw(MB_INK_PLAIN, 0, "%s", lag->reason ? lag->reason : "nothing is left to merge");
    for (guint i = 0; i < MIN(lag->conflicts->len, PATHS_SHOWN); i++)
        mb_draw(MB_INK_PLAIN, 0, "%s%s", i == 0 ? " in " : ", ", (const char *)lag->conflicts->pdata[i]);
    if (lag->conflicts->len > PATHS_SHOWN)
        printf(" and %u more", lag->conflicts->len - PATHS_SHOWN);
    if (lag->pull_number) {
        mb_draw(MB_INK_BOLD, 0, "  #%" G_GINT64_FORMAT, lag->pull_number);
        mb_draw(MB_INK_FAINT, 0, " %s", lag->pull_url ? lag->pull_url : "");
    }
}

json_t *mb_lag_to_json(const MbLag *lag)
{
    if (!lag)
        return json_null();
    json_t *object = json_object();
    json_object_set_new(object, "source", mb_output_text(lag->source));
    json_object_set_new(object, "target", mb_output_text(lag->target));
    json_object_set_new(object, "status", json_string(mb_lag_get_look(lag).word));
    json_object_set_new(object, "commits", json_integer(lag->commits));
    json_object_set_new(object, "since", lag->commits ? json_integer(lag->since) : json_null());
    json_object_set_new(object, "pull_request", lag->pull_number ? json_integer(lag->pull_number) : json_null());
    json_object_set_new(object, "url", mb_output_text(lag->pull_url));
    json_object_set_new(object, "reason", mb_output_text(lag->reason));
    json_object_set_new(object, "conflicts", mb_output_texts(lag->conflicts));
    return object;
}
