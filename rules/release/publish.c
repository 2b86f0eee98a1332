/* Which version a branch releases next, and the record of that. */
#include "rules/release/publish.h"

#include "rules/pattern.h"
#include "rules/text.h"

#define RELEASE_TRAILER "Mergebot-Release: "
#define FORCED_TRAILER "Mergebot-Forced: "
#define FORCED_OPENING "Published with `--force`:"
#define VERSION "\\d{1,9}(?:\\.\\d{1,9}){1,3}(?:(?:[-+]|\\.?[A-Za-z])[\\w.+-]{0,60}(?<=[A-Za-z\\d]))?"

enum {
    CAUSE_LIMIT = 500,
    NOTES_LIMIT = 100000, /* GitHub takes 125,000 characters */
};

MbEdition *mb_edition_new(const char *version, const char *tag, const char *branch)
{
    MbEdition *edition = g_new(MbEdition, 1);
    *edition =
        (MbEdition){ g_strdup(version), g_strdup(tag), g_strdup(branch), g_ptr_array_new_with_free_func(g_free) };
    return edition;
}

void mb_edition_free(MbEdition *edition)
{
    if (!edition)
        return;
    g_free(edition->version);
    g_free(edition->tag);
    g_free(edition->branch);
    g_ptr_array_unref(edition->forced);
    g_free(edition);
}

bool mb_version_is_whole(const char *text)
{
    static MbPattern *version;
    return text && mb_pattern_test(mb_pattern_builtin(&version, VERSION, MB_PATTERN_WHOLE), text) &&
           !g_str_has_prefix(mb_version_suffix(text), ".x");
}

static bool is_of_line(MbNumber line, const char *version)
{
    return !mb_number_is_set(line) || mb_number_covers(line, mb_version_number(version));
}

static char *take_wanted(MbEditionFacts facts, const MbTagStyle *style, GError **error)
{
    const char *version = facts.wanted;
    if (!mb_version_is_whole(version))
        version += g_str_has_prefix(version, style->prefix) && *style->prefix ? strlen(style->prefix) : *version == 'v';
    if (!mb_version_is_whole(version))
        mb_fail(error, MB_ERROR_CONFIG, "'%s' is no version; write one like 1.2.0 or 1.2.0rc1", facts.wanted);
    else if (!is_of_line(facts.line, version))
        mb_fail(error, MB_ERROR_CONFIG, "%s is no version of '%s'; publish it from the branch of its own line", version,
                facts.branch);
    else
        return mb_version_spell_like(version, facts.declared);
    return NULL;
}

static char *spell(MbNumber number, const char *like)
{
    g_autofree char *plain = g_strdup_printf("%u.%u.%u", number.parts[0], number.parts[1], number.parts[2]);
    return mb_version_spell_like(plain, like);
}

static char *spell_next_patch(const char *released, const char *like)
{
    MbNumber number = mb_version_number(released);
    number.parts[2]++;
    return spell(number, like);
}

static char *follow_declared(MbEditionFacts facts, const MbTagStyle *style, GError **error)
{
    if (!is_of_line(facts.line, facts.declared)) {
        mb_fail(error, MB_ERROR_CONFIG, "'%s' declares %s, which is of another line; correct it, or name the version",
                facts.branch, facts.declared);
        return NULL;
    }
    MbNumber number = mb_version_number(facts.declared);
    const MbRef *last = mb_tag_style_find_highest(style, mb_number_minor_line(number));
    const char *released = last ? mb_tag_style_read(style, last->name) : NULL;
    if (released && mb_number_compare(mb_version_number(released), number) >= 0) {
        g_autofree char *next = spell_next_patch(released, facts.declared);
        const char *qualifier = mb_version_suffix(facts.declared); /* as in 1.2.0.Final */
        return g_strconcat(next, g_str_equal(qualifier, mb_version_suffix(released)) ? qualifier : "", NULL);
    }
    if (mb_version_is_final(facts.declared))
        return g_strdup(facts.declared);
    return g_strndup(facts.declared, (size_t)(mb_version_suffix(facts.declared) - facts.declared));
}

static char *follow_line(MbEditionFacts facts, const MbTagStyle *style, GError **error)
{
    if (!mb_number_is_set(facts.line)) {
        mb_fail(error, MB_ERROR_CONFIG,
                "neither the name nor the files of '%s' tell a version; name it after the branch", facts.branch);
        return NULL;
    }
    const MbRef *last = mb_tag_style_find_highest(style, facts.line);
    if (last)
        return spell_next_patch(mb_tag_style_read(style, last->name), mb_tag_style_read(style, last->name));
    MbNumber first = { 0 };
    for (unsigned i = 0; i < facts.line.count && facts.line.parts[i] < MB_PART_ANY; i++)
        first.parts[i] = facts.line.parts[i];
    return spell(first, NULL);
}

/* Whether the two differ only in the count at their ends, as rc2 and rc10 do, and @one has the higher. */
static bool counts_further(const char *one, const char *other)
{
    size_t stem = strlen(other);
    while (stem > 0 && g_ascii_isdigit(other[stem - 1]))
        stem--;
    guint64 count = 0;
    return strncmp(one, other, stem) == 0 && g_ascii_string_to_unsigned(one + stem, 10, 0, G_MAXUINT64, &count, NULL) &&
           count > g_ascii_strtoull(other + stem, NULL, 10);
}

/* A version that has its tag is no step back: that release is only to be finished. */
static bool check_order(const MbTagStyle *style, const char *version, const char *tag, GError **error)
{
    const char *later = NULL;
    for (guint i = 0; i < style->tags->len; i++) {
        const char *name = ((const MbRef *)style->tags->pdata[i])->name;
        if (g_str_equal(name, tag))
            return true;
        if (!mb_version_is_final(version) && counts_further(name, tag))
            later = name;
    }
    MbNumber number = mb_version_number(version);
    const MbRef *last = mb_tag_style_find_highest(style, mb_number_minor_line(number));
    int order = last ? mb_number_compare(number, mb_version_number(mb_tag_style_read(style, last->name))) : 1;
    if (order < 0 || (order == 0 && !mb_version_is_final(version)))
        later = last->name;
    return !later ||
           mb_fail(error, MB_ERROR_CONFIG, "%s comes before %s, which is out; name a later version", version, later);
}

MbEdition *mb_edition_choose(MbEditionFacts facts, const MbTagStyle *style, GError **error)
{
    if (!mb_version_is_whole(facts.declared))
        facts.declared = NULL;
    g_autofree char *version = facts.wanted     ? take_wanted(facts, style, error)
                               : facts.declared ? follow_declared(facts, style, error)
                                                : follow_line(facts, style, error);
    if (!version)
        return NULL;
    g_autofree char *tag = mb_tag_style_spell(style, version);
    if (!check_order(style, version, tag, error))
        return NULL;
    const char *tagged = mb_tag_style_read(style, tag);
    g_autofree char *spelt = mb_version_spell_like(version, facts.declared ? NULL : tagged);
    return mb_edition_new(spelt, tag, facts.branch);
}

bool mb_edition_is_newest(const MbEdition *edition, const MbTagStyle *style)
{
    const MbRef *highest = mb_tag_style_find_highest(style, (MbNumber){ 0 });
    return mb_version_is_final(edition->version) &&
           (!highest || mb_number_compare(mb_version_number(edition->version),
                                          mb_version_number(mb_tag_style_read(style, highest->name))) >= 0);
}

static void add_once(GPtrArray *texts, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        g_ptr_array_add(texts, g_strdup(text));
}

void mb_edition_add_forced(MbEdition *edition, const char *cause)
{
    g_autofree char *line = mb_text_line(cause);
    g_autofree char *brief = mb_text_shorten(line, CAUSE_LIMIT);
    g_autofree char *inert = mb_text_inert(brief);
    add_once(edition->forced, inert);
}

char *mb_edition_write(const MbEdition *edition)
{
    GString *message = g_string_new(NULL);
    g_string_printf(message, "Release %s\n\n" RELEASE_TRAILER "%s as %s on %s\n", edition->version, edition->version,
                    edition->tag, edition->branch);
    for (guint i = 0; i < edition->forced->len; i++)
        g_string_append_printf(message, FORCED_TRAILER "%s\n", (const char *)edition->forced->pdata[i]);
    return g_string_free(message, false);
}

MbEdition *mb_edition_read(const char *message, const char *branch)
{
    static MbPattern *trailer;
    mb_pattern_builtin(&trailer, RELEASE_TRAILER "(?<version>" VERSION ") as (?<tag>[^ ]++) on (?<branch>[^ ]++)",
                       MB_PATTERN_WHOLE);
    if (!message || !strstr(message, RELEASE_TRAILER))
        return NULL;
    MbEdition *edition = NULL;
    g_auto(GStrv) lines = g_strsplit(message, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (edition && g_str_has_prefix(g_strstrip(*line), FORCED_TRAILER))
            add_once(edition->forced, *line + strlen(FORCED_TRAILER));
        g_autoptr(MbMatch) match = edition ? NULL : mb_pattern_match(trailer, g_strstrip(*line), NULL);
        if (!match)
            continue;
        g_autofree char *version = mb_match_group(match, "version");
        g_autofree char *tag = mb_match_group(match, "tag");
        g_autofree char *named = mb_match_group(match, "branch");
        if (!branch || g_str_equal(named, branch))
            edition = mb_edition_new(version, tag, named);
    }
    return edition;
}

char *mb_edition_describe(const MbEdition *edition, const char *notes)
{
    g_autofree char *valid = g_utf8_make_valid(notes, -1);
    g_autofree char *brief = mb_text_shorten(g_strchomp(valid), NOTES_LIMIT);
    GString *text = g_string_new(brief);
    if (edition->forced->len == 0 || strstr(brief, FORCED_OPENING))
        return g_string_free(text, false);
    g_string_append(text, text->len > 0 ? "\n\n" FORCED_OPENING "\n" : FORCED_OPENING "\n");
    for (guint i = 0; i < edition->forced->len; i++) {
        g_autofree char *cause = mb_text_prose(edition->forced->pdata[i]);
        g_string_append_printf(text, "\n- %s", cause);
    }
    return g_string_free(text, false);
}
