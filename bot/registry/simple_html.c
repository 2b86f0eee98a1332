/* Reads the links in the HTML form of Python's simple API. It is HTML5, which no XML parser takes. */
#include <string.h>

#include "bot/registry/private.h"

#define SPACE " \t\r\n"

enum {
    LINK_LIMIT = 200000, /* the largest projects have a few tens of thousands of files */
    ATTRIBUTE_LIMIT = 8192,
};

/* Undoes the escapes that servers put into a URL. */
static char *unescape(const char *text, size_t length)
{
    static const char *const entities[][2] = { { "&#43;", "+" }, { "&#x2B;", "+" }, { "&#x2F;", "/" },
                                               { "&#61;", "=" }, { "&#x3D;", "=" }, { "&amp;", "&" } };
    GString *value = g_string_new_len(text, (gssize)length);
    for (size_t i = 0; i < G_N_ELEMENTS(entities) && strchr(value->str, '&'); i++)
        g_string_replace(value, entities[i][0], entities[i][1], 0);
    return g_string_free(value, false);
}

static void set_attribute(json_t *file, const char *name, const char *value)
{
    static const char *const facts[] = { "data-yanked", "data-core-metadata", "data-dist-info-metadata",
                                         "data-upload-time", NULL };
    if (g_str_equal(name, "href")) {
        g_autofree char *path = g_strndup(value, strcspn(value, "?#"));
        const char *slash = strrchr(path, '/');
        g_autofree char *file_name = g_uri_unescape_string(slash ? slash + 1 : path, NULL);
        json_object_set_new(file, "url", json_string(value));
        json_object_set_new(file, "filename", json_string(file_name));
    } else if (g_strv_contains(facts, name)) {
        json_object_set_new(file, name + strlen("data-"), json_string(value));
    }
}

/* Returns the end of the tag, or NULL if it has none. */
static const char *read_attributes(const char *at, json_t *file)
{
    while (*(at += strspn(at, SPACE "/")) && *at != '>') {
        size_t length = strcspn(at, SPACE "/=>");
        g_autofree char *name = g_ascii_strdown(at, (gssize)length);
        at += length;
        at += strspn(at, SPACE);
        if (*at != '=') {
            set_attribute(file, name, "");
            continue;
        }
        at += 1 + strspn(at + 1, SPACE);
        bool is_quoted = *at == '"' || *at == '\'';
        const char quote[] = { *at, '\0' };
        at += is_quoted;
        length = strcspn(at, is_quoted ? quote : SPACE ">");
        if (!at[length])
            return NULL;
        g_autofree char *value = unescape(at, MIN(length, ATTRIBUTE_LIMIT));
        set_attribute(file, name, value);
        at += length + is_quoted;
    }
    return *at ? at : NULL;
}

static bool is_tag(const char *at, const char *opening)
{
    size_t length = strlen(opening);
    return g_ascii_strncasecmp(at, opening, length) == 0 && (at[length] == '>' || g_ascii_isspace(at[length]));
}

json_t *mb_simple_html_read(const char *page)
{
    g_autoptr(json_t) files = json_array();
    bool is_open = false;
    for (const char *at = strchr(page, '<'); at; at = strchr(at + 1, '<')) {
        if (strncmp(at, "<!--", strlen("<!--")) == 0) {
            at = strstr(at, "-->");
        } else if (is_tag(at, "<a")) {
            json_t *file = json_object();
            json_array_append_new(files, file);
            at = read_attributes(at + strlen("<a"), file);
        } else if (is_tag(at, "<html") || is_tag(at, "<body")) {
            is_open = true;
        } else if (is_tag(at, "</html") || is_tag(at, "</body")) {
            is_open = false;
        }
        if (!at || json_array_size(files) > LINK_LIMIT)
            return NULL;
    }
    return is_open ? NULL : g_steal_pointer(&files);
}
