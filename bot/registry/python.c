/* Python's simple API. A project's page is reduced to {VERSION: {time, yanked, metadata}}. */
#include <string.h>

#include "bot/registry/private.h"
#include "rules/versions/pep508.h"

enum {
    PAGE_LIMIT = 64 * 1024 * 1024,
    METADATA_LIMIT = 4 * 1024 * 1024,
    FILE_NAME_LIMIT = 512,
};

static bool is_named(const char *written, const char *name)
{
    g_autofree char *normal = written ? mb_python_name_normalize(written) : NULL;
    return g_strcmp0(normal, name) == 0;
}

/* Returns what follows "NAME-" in @file, or NULL. An old source archive has dashes in the name too. */
static const char *skip_name(const char *file, const char *name)
{
    for (const char *dash = strchr(file, '-'); dash; dash = strchr(dash + 1, '-')) {
        g_autofree char *start = g_strndup(file, dash - file);
        if (is_named(start, name))
            return dash + 1;
    }
    return NULL;
}

/* Returns NULL for a kind of file that pip does not install. */
static char *read_version(const char *rest)
{
    static const char *const archives[] = { ".tar.gz", ".zip", ".tar.bz2", ".tar.xz", ".tgz" };
    if (g_str_has_suffix(rest, ".whl"))
        return g_strndup(rest, strcspn(rest, "-"));
    for (size_t i = 0; i < G_N_ELEMENTS(archives); i++) {
        if (g_str_has_suffix(rest, archives[i]))
            return g_strndup(rest, strlen(rest) - strlen(archives[i]));
    }
    return NULL;
}

/* Such a flag is a boolean, or else a reason or hashes that mean yes. */
static bool is_set(const json_t *file, const char *key)
{
    const json_t *flag = json_object_get(file, key);
    return flag && !json_is_false(flag) && !json_is_null(flag);
}

static char *find_metadata_url(const json_t *file, const char *page_url)
{
    const char *link = json_string_value(json_object_get(file, "url"));
    if (!link || !(is_set(file, "core-metadata") || is_set(file, "dist-info-metadata")))
        return NULL;
    g_autoptr(GString) metadata = g_string_new(link);
    g_string_insert(metadata, (gssize)strcspn(link, "?#"), ".metadata");
    return mb_source_resolve(page_url, metadata->str);
}

static void add_file(json_t *releases, const char *version, const json_t *file, const char *page_url)
{
    if (!json_object_get(releases, version))
        json_object_set_new(releases, version, json_pack("{sb}", "yanked", true));
    json_t *release = json_object_get(releases, version);
    if (!is_set(file, "yanked"))
        json_object_del(release, "yanked");
    int64_t time = mb_registry_parse_time(json_object_get(file, "upload-time"));
    int64_t first = json_integer_value(json_object_get(release, "time"));
    if (time && (!first || time < first))
        json_object_set_new(release, "time", json_integer(time));
    if (!json_object_get(release, "metadata")) {
        g_autofree char *url = find_metadata_url(file, page_url);
        json_object_set_new(release, "metadata", json_string(url));
    }
}

/* A page without links could be any page, unless it has the heading that indexes give it. */
static bool is_headed_for(const char *page, const char *name)
{
    static const char HEADING[] = "Links for ";
    const char *heading = strstr(page, HEADING);
    const char *start = heading ? heading + strlen(HEADING) : "";
    g_autofree char *written = g_strndup(start, strcspn(start, "< \r\n"));
    return is_named(written, name);
}

static json_t *read_files(const MbDocument *document, const char *name)
{
    const char *text = mb_document_get_text(document);
    if (text[strspn(text, " \t\r\n")] == '{') {
        g_autoptr(json_t) page = mb_document_parse_json(document);
        const json_t *written = json_object_get(page, "name");
        bool is_ours = !written || is_named(json_string_value(written), name);
        return is_ours ? json_incref(json_object_get(page, "files")) : NULL;
    }
    g_autoptr(json_t) files = mb_simple_html_read(text);
    return json_array_size(files) > 0 || is_headed_for(text, name) ? g_steal_pointer(&files) : NULL;
}

static json_t *reduce_page(const MbDocument *document, const char *name, GError **error)
{
    g_autoptr(json_t) files = read_files(document, name);
    g_autoptr(json_t) releases = json_object();
    bool is_ours = json_is_array(files) && json_array_size(files) == 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        const char *file_name = json_string_value(json_object_get(file, "filename"));
        const char *rest = file_name && strlen(file_name) <= FILE_NAME_LIMIT ? skip_name(file_name, name) : NULL;
        g_autofree char *version = rest ? read_version(rest) : NULL;
        if (version) {
            add_file(releases, version, file, document->url);
            is_ours = true;
        }
    }
    return is_ours ? g_steal_pointer(&releases)
                   : mb_fetch_fail_nonsense(error, "that package's whole list of files (of up to 200,000 links)");
}

static json_t *fetch_page(const MbLookup *lookup, const char *folder, GError **error)
{
    g_autofree char *name = mb_python_name_normalize(lookup->package);
    g_autofree char *url = g_strconcat(lookup->source->url, folder, name, "/", NULL);
    const MbFetch fetch = { .url = url,
                            .accept = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, "
                                      "text/html;q=0.1",
                            .size_limit = PAGE_LIMIT,
                            .reduce = reduce_page,
                            .subject = name };
    return mb_fetch(lookup->fetcher, lookup->source, &fetch, error);
}

/* People give an index's address with and without its /simple. */
static json_t *fetch_releases(const MbLookup *lookup, GError **error)
{
    json_t *releases = fetch_page(lookup, "/", error);
    if (json_is_null(releases) && !g_str_has_suffix(lookup->source->url, "simple"))
        return fetch_page(lookup, "/simple/", error);
    return releases;
}

bool mb_registry_python_releases(const MbLookup *lookup, GPtrArray *releases, GError **error)
{
    g_autoptr(json_t) page = fetch_releases(lookup, error);
    const char *version = NULL;
    json_t *release = NULL;
    json_object_foreach(page, version, release)
    {
        mb_registry_add_release(releases, version, json_integer_value(json_object_get(release, "time")),
                                json_is_true(json_object_get(release, "yanked")));
    }
    return page != NULL;
}

static const char *field_value(char *line, const char *field)
{
    return g_ascii_strncasecmp(line, field, strlen(field)) == 0 ? g_strstrip(line + strlen(field)) : NULL;
}

/* Keeps the Requires-Dist lines. The fields end at an empty line; an indented line continues the one before. */
static json_t *reduce_metadata(const MbDocument *document, const char *name, GError **error)
{
    g_autoptr(GString) text = g_string_new(mb_document_get_text(document));
    g_string_replace(text, "\r\n", "\n", 0);
    const char *end = strstr(text->str, "\n\n");
    if (end)
        g_string_truncate(text, end - text->str);
    g_autofree char *fields = g_strdup(text->str);
    for (char *at = strchr(fields, '\n'); at; at = strchr(at + 1, '\n')) {
        if (at[1] == ' ' || at[1] == '\t')
            *at = ' ';
    }
    g_auto(GStrv) lines = g_strsplit(fields, "\n", -1);
    g_autoptr(json_t) requirements = json_array();
    bool is_ours = false;
    for (char **line = lines; *line; line++) {
        is_ours = is_ours || is_named(field_value(*line, "Name:"), name);
        json_array_append_new(requirements, json_string(field_value(*line, "Requires-Dist:")));
    }
    return is_ours ? g_steal_pointer(&requirements) : mb_fetch_fail_nonsense(error, "that package's metadata");
}

static void add_requirement(GPtrArray *needs, const char *text)
{
    g_autoptr(MbRequirement) requirement = text ? mb_requirement_parse(text, NULL) : NULL;
    if (!requirement)
        return;
    g_autofree char *range = requirement->specifiers ? g_strjoinv(",", requirement->specifiers) : g_strdup("");
    g_autoptr(GRegex) extras =
        g_regex_new("(?|\\bextra == \"([^\"]+)\"|\"([^\"]+)\" == extra\\b)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(extras, requirement->marker ? requirement->marker : "", 0, &match))
        mb_registry_add_need(needs, requirement->name, range, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *written = g_match_info_fetch(match, 1);
        g_autofree char *extra = mb_python_name_normalize(written);
        mb_registry_add_need(needs, requirement->name, range, extra);
    }
}

static const char *get_metadata_url(json_t *page, const char *wanted)
{
    const char *version = NULL;
    json_t *release = NULL;
    json_object_foreach(page, version, release)
    {
        const char *url = json_string_value(json_object_get(release, "metadata"));
        if (url && mb_version_is_valid(MB_SCHEME_PEP440, version) &&
            mb_version_compare(MB_SCHEME_PEP440, version, wanted) == 0)
            return url;
    }
    return NULL;
}

bool mb_registry_python_needs(const MbLookup *lookup, const char *version, GPtrArray *needs, GError **error)
{
    g_autoptr(json_t) page = fetch_releases(lookup, error);
    const char *url = get_metadata_url(page, version);
    if (!url)
        return page != NULL;
    g_autofree char *name = mb_python_name_normalize(lookup->package);
    const MbFetch fetch = { .url = url,
                            .size_limit = METADATA_LIMIT,
                            .is_optional = true,
                            .is_anonymous = true,
                            .reduce = reduce_metadata,
                            .subject = name };
    g_autoptr(json_t) requirements = mb_fetch(lookup->fetcher, lookup->source, &fetch, error);
    for (size_t i = 0; i < json_array_size(requirements); i++)
        add_requirement(needs, json_string_value(json_array_get(requirements, i)));
    return requirements != NULL;
}
