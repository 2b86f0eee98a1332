/* Builds HTML in which only our own literals are markup. */
#include "bot/server/page/html.h"

#include <string.h>

#include "rules/text.h"

enum {
    LONGEST_TEXT = 4000
};

struct MbHtml {
    GString *text;
};

MbHtml *mb_html_new(void)
{
    MbHtml *html = g_new(MbHtml, 1);
    html->text = g_string_new(NULL);
    return html;
}

char *mb_html_finish(MbHtml *html)
{
    char *page = g_string_free(html->text, false);
    g_free(html);
    return page;
}

static void append_escaped(GString *out, const char *text)
{
    g_autofree char *line = mb_text_line(text ? text : "");
    g_autofree char *cut = mb_text_shorten(line, LONGEST_TEXT);
    g_autofree char *escaped = g_markup_escape_text(cut, -1);
    g_string_append(out, escaped);
}

void mb_html_add(MbHtml *html, const char *markup, ...)
{
    va_list args;
    va_start(args, markup);
    for (const char *p = markup; *p; p++) {
        if (*p != '%' || *++p == '%') {
            g_string_append_c(html->text, *p);
        } else if (*p == 's') {
            append_escaped(html->text, va_arg(args, const char *));
        } else if (*p == 'd') {
            g_string_append_printf(html->text, "%d", va_arg(args, int));
        } else {
            g_assert(g_str_has_prefix(p, "lld"));
            g_string_append_printf(html->text, "%lld", va_arg(args, long long));
            p += strlen("ld");
        }
    }
    va_end(args);
}

void mb_html_add_age(MbHtml *html, int64_t time)
{
    static const struct {
        const char *name;
        int seconds;
    } units[] = { { "second", 1 }, { "minute", 60 }, { "hour", 3600 }, { "day", 86400 } };

    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(time);
    g_autofree char *exact = date ? g_date_time_format(date, "%Y-%m-%d %H:%M:%SZ") : NULL;
    long long age = date ? MAX(0, g_get_real_time() / G_USEC_PER_SEC - time) : 0;
    size_t unit = G_N_ELEMENTS(units) - 1;
    while (unit > 0 && age < 2LL * units[unit].seconds)
        unit--;
    mb_html_add(html, "<time datetime='%s' title='%s'>%lld %s%s</time>", exact, exact, age / units[unit].seconds,
                units[unit].name, age == 1 ? "" : "s");
}

void mb_html_add_forge_link(MbHtml *html, const char *site, const char *url, const char *text)
{
    size_t length = strlen(site);
    if (url && g_ascii_strncasecmp(url, site, length) == 0 && url[length] == '/')
        mb_html_add(html, "<a href='%s' rel='noreferrer'>%s</a>", url, text);
    else
        mb_html_add(html, "%s", text);
}

const char *mb_html_get_tone(const char *word)
{
    static const struct {
        const char *class;
        const char *words[6];
    } tones[] = {
        { "bad", { "broken", "needs-person", "conflict", "failed", "parked" } },
        { "warn", { "proposed", "retry" } },
        { "busy", { "waiting", "running" } },
        { "good", { "up-to-date", "merged", "resolved", "done" } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tones); i++)
        if (g_strv_contains(tones[i].words, word))
            return tones[i].class;
    return "idle";
}

void mb_html_add_badge(MbHtml *html, const char *word)
{
    mb_html_add(html, "<span class='badge %s'>%s</span>", mb_html_get_tone(word),
                g_str_equal(word, "needs-person") ? "needs a person" : word);
}
