/* Reads a CODEOWNERS file, and says whose approval a path needs. */
#include "rules/gate/owners.h"

#include <string.h>

#include "rules/pattern.h"

#define BOM "\xef\xbb\xbf"

typedef struct {
    MbPattern *pattern;
    char *clue; /* a text that each matching path holds; looking for it is far quicker than a match */
    bool is_negated;
    GStrv owners;
} Line;

struct MbOwners {
    MbOwnersDialect dialect;
    GPtrArray *lines;
};

const char *const *mb_owners_get_places(MbOwnersDialect dialect)
{
    static const char *const github[] = { ".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", NULL };
    static const char *const gitea[] = { "CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS", NULL };
    return dialect == MB_OWNERS_GITEA ? gitea : github;
}

static void line_free(void *data)
{
    Line *line = data;
    mb_pattern_free(line->pattern);
    g_free(line->clue);
    g_strfreev(line->owners);
    g_free(line);
}

/* Returns the words before any comment. Gitea takes the quoting backslashes out; a glob keeps them. */
static GPtrArray *split_words(const char *text, MbOwnersDialect dialect)
{
    GPtrArray *words = g_ptr_array_new_null_terminated(0, g_free, true);
    for (const char *at = text; *(at += strspn(at, " \t\r")) && *at != '#';) {
        GString *word = g_string_new(NULL);
        for (; *at && !strchr(" \t\r", *at) && (*at != '#' || dialect == MB_OWNERS_GITHUB); at++) {
            if (*at == '\\' && at[1] && dialect == MB_OWNERS_GITHUB)
                g_string_append_c(word, '\\');
            at += *at == '\\' && at[1];
            g_string_append_c(word, *at);
        }
        g_ptr_array_add(words, g_string_free(word, false));
    }
    return words;
}

static bool is_owner(const char *word)
{
    static MbPattern *owner;
    return mb_pattern_search(&owner, "^(?:@[\\w.-]++(?:/[\\w.-]++)?|[^@\\s]++@[\\w.-]++)\\z", word);
}

static MbPattern *compile_github(const char *glob)
{
    static MbPattern *unsupported;
    if (mb_pattern_search(&unsupported, "^!|^\\\\#|(?<!\\\\)\\[", glob))
        return NULL;
    g_autofree char *source = mb_glob_translate(glob, !g_str_has_suffix(glob, "/*"));
    return mb_pattern_new(source, MB_PATTERN_WHOLE, NULL);
}

/* Returns the longest plain part of @glob, without a slash at its ends: there, one may stand for none. */
static char *find_clue(const char *glob)
{
    const char *longest = "";
    size_t most = 0;
    for (const char *at = glob + (g_str_has_prefix(glob, "./") ? 2 : 0); *(at += strspn(at, "*?\\/"));) {
        size_t length = strcspn(at, "*?\\");
        while (at[length - 1] == '/')
            length--;
        if (length > most) {
            longest = at;
            most = length;
        }
        at += length;
    }
    return g_strndup(longest, most);
}

/* Gitea only puts the anchors at the ends, so they do not hold for each side of a `|`. */
static MbPattern *compile_gitea(const char *expression)
{
    g_autofree char *source = g_strconcat("^", expression + (*expression == '!'), "$", NULL);
    return mb_pattern_new(source, MB_PATTERN_SEARCH, NULL);
}

static Line *parse_line(const char *text, MbOwnersDialect dialect)
{
    g_autoptr(GPtrArray) words = split_words(text, dialect);
    if (words->len == 0)
        return NULL;
    g_autoptr(GStrvBuilder) owners = g_strv_builder_new();
    for (guint i = 1; i < words->len; i++) {
        const char *word = words->pdata[i];
        g_autofree char *owner = g_strconcat(dialect == MB_OWNERS_GITEA && !strchr(word, '@') ? "@" : "", word, NULL);
        if (is_owner(owner))
            g_strv_builder_add(owners, owner);
        else if (dialect == MB_OWNERS_GITHUB)
            return NULL;
    }
    const char *first = words->pdata[0];
    MbPattern *pattern = dialect == MB_OWNERS_GITEA ? compile_gitea(first) : compile_github(first);
    if (!pattern)
        return NULL;
    char *clue = dialect == MB_OWNERS_GITEA ? g_strdup("") : find_clue(first);
    return g_memdup2(&(Line){ pattern, clue, *first == '!', g_strv_builder_end(owners) }, sizeof(Line));
}

MbOwners *mb_owners_parse(const char *text, MbOwnersDialect dialect)
{
    MbOwners *owners = g_new(MbOwners, 1);
    *owners = (MbOwners){ dialect, g_ptr_array_new_with_free_func(line_free) };
    g_auto(GStrv) lines = g_strsplit_set(text + (g_str_has_prefix(text, BOM) ? strlen(BOM) : 0), "\n", -1);
    for (char **each = lines; *each; each++) {
        for (char *end = *each + strlen(*each); end > *each && end[-1] == '\r';) /* or a backslash would quote it */
            *--end = '\0';
        Line *line = parse_line(*each, dialect);
        if (line)
            g_ptr_array_add(owners->lines, line);
    }
    return owners;
}

void mb_owners_free(MbOwners *owners)
{
    if (!owners)
        return;
    g_ptr_array_unref(owners->lines);
    g_free(owners);
}

static void need_free(void *data)
{
    MbOwnerNeed *need = data;
    g_strfreev(need->owners);
    g_free(need->path);
    g_free(need);
}

static void add_need(GPtrArray *needs, GHashTable *seen, const Line *line, const char *path)
{
    g_autofree char *names = g_strjoinv(" ", line->owners);
    if (*names && g_hash_table_add(seen, g_ascii_strdown(names, -1)))
        g_ptr_array_add(needs,
                        g_memdup2(&(MbOwnerNeed){ g_strdupv(line->owners), g_strdup(path) }, sizeof(MbOwnerNeed)));
}

GPtrArray *mb_owners_find(const MbOwners *owners, const GPtrArray *paths)
{
    GPtrArray *needs = g_ptr_array_new_with_free_func(need_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint p = 0; p < paths->len; p++) {
        for (guint i = owners->lines->len; i-- > 0;) {
            const Line *line = owners->lines->pdata[i];
            if (!strstr(paths->pdata[p], line->clue))
                continue;
            g_autoptr(GError) gave_up = NULL;
            g_autoptr(MbMatch) match = mb_pattern_match(line->pattern, paths->pdata[p], &gave_up);
            /* A pattern that is too costly to judge asks for its owners, and excuses no other line's. */
            if (gave_up || (match != NULL) != line->is_negated)
                add_need(needs, seen, line, paths->pdata[p]);
            if (match && owners->dialect == MB_OWNERS_GITHUB)
                break;
        }
    }
    return needs;
}
