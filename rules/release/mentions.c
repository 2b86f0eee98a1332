/* Finds the versions and refs in a file, each with the name of what it belongs to. */
#include "rules/release/mentions.h"

#include <string.h>

#include "rules/pattern.h"

enum {
    WINDOW = 1000, /* bytes in which a name is looked for, each way */
    LINES_BEHIND = 12,
};

#define NAME "(?<name>[\\w@][\\w@./:-]*(?<![.:]))"
#define NAME_KEY "\\b(?:name|artifactId|module|repo|repository|package|chart|image|include|id)[\"']?\\s*[=:]\\s*[\"']?"
#define XML_SIBLINGS "(?:\\s*+(?:<(\\w++)>[^<]*+</\\g-1>|<!--.*?-->))*?\\s*+"

char *mb_name_fold(const char *name)
{
    GString *folded = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (!strchr("-_.", *at))
            g_string_append_c(folded, g_ascii_tolower(*at));
        else if (folded->len > 0 && at[1] && !strchr("-_.", at[1]))
            g_string_append_c(folded, '-');
    }
    return g_string_free(folded, false);
}

static char *find_name(MbPattern **cache, const char *source, const char *text)
{
    g_autoptr(MbMatch) match = mb_pattern_match(mb_pattern_builtin(cache, source, MB_PATTERN_SEARCH), text, NULL);
    return match ? mb_match_group(match, "name") : NULL;
}

char *mb_ref_find_subject(const char *lead)
{
    static MbPattern *ref;
    g_autofree char *name =
        find_name(&ref,
                  "(?i)(?:hub\\.com[/:]|uses:\\s*[\"']?)(?<name>[\\w.-]+/[\\w.-]+?)(?:\\.git)?(?:/\\S*)?[@#]$|"
                  "(?<name>[\\w.-]+/[\\w.-]+)/(?:-/)?(?:blob|tree|raw|edit|src/branch|(?:archive/)?refs/heads)/$|"
                  "githubusercontent\\.com/(?<name>[\\w.-]+/[\\w.-]+)/$|(?<name>[\\w./-]+?)(?:\\.git)?@$|"
                  "(?<name>[\\w.-]*(?:branch|[_-]tag|ref))[\"']?(?:\\s*(?:=|:-?)\\s*|\\s+)[\"']?$|^(?<name>)$",
                  lead);
    return name ? mb_name_fold(name) : NULL;
}

/* Maven's coordinates, as group:artifact. They may stand on either side of the version. */
static char *find_artifact(const char *before, const char *after)
{
    static MbPattern *cache[4];
    g_autofree char *artifact = find_name(
        &cache[0], "(?s)<artifactId>\\s*(?<name>[^<\\s]++)\\s*</artifactId>" XML_SIBLINGS "<version>\\s*$", before);
    g_autofree char *group =
        find_name(&cache[1], "(?s)<groupId>\\s*(?<name>[^<\\s]++)\\s*</groupId>" XML_SIBLINGS "<version>\\s*$", before);
    if (!artifact)
        artifact =
            find_name(&cache[2], "(?s)^[^<]*</version>" XML_SIBLINGS "<artifactId>\\s*(?<name>[^<\\s]++)", after);
    if (!group)
        group = find_name(&cache[3], "(?s)^[^<]*</version>" XML_SIBLINGS "<groupId>\\s*(?<name>[^<\\s]++)", after);
    bool is_own_group = group && (g_str_has_prefix(group, "${project.") || g_str_has_prefix(group, "${pom."));
    return artifact && group && !is_own_group ? g_strconcat(group, ":", artifact, NULL) : g_steal_pointer(&artifact);
}

/* In `foo = { version = "1.2" }` and `helm install foo --version 1.2`, the line names something else first. */
static char *find_name_in_line(const char *lead)
{
    static MbPattern *named;
    static MbPattern *first;
    char *name = find_name(&named, "(?i).*" NAME_KEY NAME, lead);
    return name ? name
                : find_name(&first,
                            "(?i)^(?:\\W|\\b(?:const|constexpr|static|export|final|public|pub|var|let|val|set|define|"
                            "string|char|project(?=\\())\\b)*+" NAME "\\W.*\\b(?:version|ver|rev|tag|ref|release)\\b",
                            lead);
}

static size_t indent_of(const char *line)
{
    return strspn(line, " \t-");
}

/* A `name` beside the version in the same record, or else the heading of that record. */
static char *find_name_above(const char *before)
{
    static MbPattern *named;
    static MbPattern *heading;
    g_auto(GStrv) lines = g_strsplit(before, "\n", -1);
    guint count = g_strv_length(lines);
    if (count > 0 && lines[count - 1][strspn(lines[count - 1], " \t")] == '-') /* it opens a record of a list */
        return g_strdup("item");
    for (guint up = 1; up < MIN(count, LINES_BEHIND); up++) {
        const char *line = lines[count - 1 - up];
        size_t own = indent_of(lines[count - 1]);
        if (indent_of(line) > own || !line[strspn(line, " \t\r")])
            continue;
        if (indent_of(line) < own || *line == '[')
            return find_name(&heading, "^\\[(?:.*dependencies\\.)?" NAME "|^\\W*?" NAME, line);
        char *name = find_name(&named, "(?i)^[\\s\"'-]*" NAME_KEY NAME, line);
        if (name)
            return name;
    }
    return NULL;
}

static char *find_subject(const char *text, size_t start, const MbToken *token)
{
    static MbPattern *qualified;
    if (token->kind == MB_TOKEN_BRANCH)
        return mb_ref_find_subject(token->lead);
    g_autofree char *name = NULL;
    if (!mb_token_is_nameless(token)) { /* @acme/core is not @angular/core */
        name = find_name(&qualified,
                         "(?<name>@[\\w.-]++/"
                         "[\\w.-]++|\\w++\\.[\\w.-]++:[\\w.-]++(?=:))\\W*+v?$|uses:\\s*[\"']?(?<name>[^@\\s]++)@v?$",
                         token->lead);
        return mb_name_fold(name ? name : token->key);
    }
    g_autofree char *before = g_strndup(text + start - MIN(start, WINDOW), MIN(start, WINDOW));
    g_autofree char *after = g_strndup(text + start, WINDOW);
    if (g_str_equal(token->link, ">"))
        name = find_artifact(before, after);
    else if (!(name = find_name_in_line(token->lead)) && *token->key)
        name = find_name_above(before);
    return mb_name_fold(name ? name : "");
}

static char *digest_without(const char *line, const GPtrArray *tokens)
{
    g_autoptr(GString) mask = g_string_new(NULL);
    size_t done = 0;
    for (guint i = 0; i < tokens->len; i++) {
        const MbToken *token = tokens->pdata[i];
        g_string_append_len(mask, line + done, (gssize)(token->start - done));
        g_string_append_c(mask, '\1');
        done = token->start + strlen(token->text);
    }
    g_string_append(mask, line + done);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, g_strstrip(mask->str), -1);
}

static void mention_free(void *data)
{
    MbMention *mention = data;
    g_free(mention->subject);
    g_free(mention->shape);
    g_ptr_array_unref(mention->tokens);
    g_free(mention);
}

/* In `acme>=1.4,<1.5`, what stands before the second number is the first. */
static bool continues(const MbMention *last, const MbToken *token)
{
    return last && token->kind == MB_TOKEN_NUMBER && g_ascii_strcasecmp(last->token->text, token->key) == 0;
}

static void add_line(GPtrArray *mentions, const char *text, size_t offset, unsigned number, const char *line,
                     MbMentionSearch search)
{
    g_autoptr(GPtrArray) tokens = mb_tokens_scan(line, search.source_branch, search.target_branch);
    g_autofree char *digest = tokens->len > 0 ? digest_without(line, tokens) : NULL;
    const MbMention *last = NULL;
    for (guint i = 0; i < tokens->len; i++) {
        const MbToken *token = tokens->pdata[i];
        if (token->kind == MB_TOKEN_YEARS)
            continue;
        char *subject =
            continues(last, token) ? g_strdup(last->subject) : find_subject(text, offset + token->start, token);
        if (!subject)
            continue;
        const MbMention mention = { token,
                                    offset + token->start,
                                    number,
                                    subject,
                                    g_strdup_printf("%s %u %s", digest, i, subject),
                                    g_ptr_array_ref(tokens) };
        g_ptr_array_add(mentions, g_memdup2(&mention, sizeof mention));
        last = mentions->pdata[mentions->len - 1];
    }
}

bool mb_mentions_may_hold(const char *text, const char *const *needles)
{
    for (; *needles; needles++)
        if (strstr(text, *needles))
            return true;
    return false;
}

GPtrArray *mb_mentions_find(const char *text, MbMentionSearch search)
{
    GPtrArray *mentions = g_ptr_array_new_with_free_func(mention_free);
    g_autoptr(GString) line = g_string_new(NULL);
    const char *at = g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text;
    for (unsigned number = 1; *at && (search.limit == 0 || mentions->len <= search.limit); number++) {
        g_string_append_len(g_string_truncate(line, 0), at, (gssize)strcspn(at, "\n"));
        if (!search.needles || mb_mentions_may_hold(line->str, search.needles))
            add_line(mentions, text, (size_t)(at - text), number, line->str, search);
        at += line->len + (at[line->len] == '\n');
    }
    return mentions;
}
