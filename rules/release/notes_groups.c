/* Sorts the entries of release notes under headings, by their labels or else by their conventional-commit type. */
#include "rules/release/notes.h"
#include "rules/revert/message.h"
#include "rules/text.h"

#include <string.h>

#define BREAKING "Breaking changes"
#define OTHER "Other changes"
#define ALL "Changes" /* where nothing is sorted */

static const struct {
    const char *heading;
    const char *names; /* labels and types */
} usual[] = {
    { "Features", "feat,feature,features,feature request,new feature,enhancement" },
    { "Fixes", "fix,fixes,bug,bugfix,bug fix,regression,security" },
    { "Performance", "perf,performance" },
    { "Improvements", "improvement,refactor" },
    { "Documentation", "doc,docs,documentation" },
    { "Reverts", "revert" },
};

/* Projects sort their labels by a prefix: `type: bug`, `kind/bug`, `C-bug`. */
static bool label_means(const char *label, const char *name)
{
    static MbPattern *prefix;
    mb_pattern_builtin(&prefix, "(?i)^(?:(?:type|kind|category|semver)(?:: ?|/|-)|[ct]-)", MB_PATTERN_SEARCH);
    g_autofree char *bare = mb_pattern_replace(prefix, label, "");
    return g_ascii_strcasecmp(label, name) == 0 || g_ascii_strcasecmp(bare, name) == 0;
}

static bool has_label(const MbNotesEntry *entry, const char *name)
{
    for (guint i = 0; entry->pull && i < entry->pull->labels->len; i++)
        if (label_means(entry->pull->labels->pdata[i], name))
            return true;
    return false;
}

static bool has_type(const MbNotesEntry *entry, const char *name)
{
    return entry->type && g_ascii_strcasecmp(entry->type, name) == 0;
}

typedef struct {
    MbNotesGroup group;
    GStrv names;
} Section;

static void section_free(void *data)
{
    Section *section = data;
    g_ptr_array_unref(section->group.entries);
    g_strfreev(section->names);
    g_free(section);
}

static void add_section(GPtrArray *sections, const char *heading, GStrv names)
{
    Section *section = g_new(Section, 1);
    *section = (Section){ { heading, g_ptr_array_new() }, names };
    g_ptr_array_add(sections, section);
}

static Section *find_section(const GPtrArray *sections, const MbNotesEntry *entry,
                             bool (*has)(const MbNotesEntry *, const char *))
{
    for (guint i = 0; i < sections->len; i++)
        for (char **name = ((Section *)sections->pdata[i])->names; *name; name++)
            if (has(entry, *name))
                return sections->pdata[i];
    return NULL;
}

static MbMatch *match_conventional(const char *title)
{
    static MbPattern *form;
    mb_pattern_builtin(&form, "^(?<type>[A-Za-z]++)(?:\\((?<scope>[^()]++)\\))?(?<mark>!)?: ++(?<rest>\\S.*)",
                       MB_PATTERN_SEARCH);
    return mb_pattern_match(form, title, NULL);
}

static void read_footer(MbNotesEntry *entry, const char *message)
{
    static MbPattern *footer;
    static MbPattern *breaks;
    mb_pattern_builtin(&footer,
                       "(?m)^BREAKING[ -]CHANGES?:\\s*+(?<text>.*+(?:\\n(?![\\w-]++: |\\(cherry |\\s*$).++)*+)",
                       MB_PATTERN_SEARCH);
    mb_pattern_builtin(&breaks, "\\s++", MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = entry->warning ? NULL : mb_pattern_match(footer, message, NULL);
    g_autofree char *text = match ? mb_match_group(match, "text") : NULL;
    entry->is_breaking |= match != NULL;
    if (text && *text)
        entry->warning = g_strstrip(mb_pattern_replace(breaks, text, " "));
}

/* Where the title has no type, that of the pull request's commits counts if they agree. */
static void read_parts(MbNotesEntry *entry)
{
    g_autofree char *shared = NULL;
    bool agree = true;
    for (guint i = 0; i < entry->parts->len; i++) {
        const MbCommit *part = entry->parts->pdata[i];
        g_autoptr(MbMatch) match = match_conventional(part->subject);
        g_autofree char *mark = match ? mb_match_group(match, "mark") : NULL;
        g_autofree char *type = match ? mb_match_group(match, "type") : NULL;
        entry->is_breaking |= mark != NULL;
        read_footer(entry, part->message);
        agree &= type && (!shared || g_str_equal(type, shared));
        if (!shared)
            shared = g_steal_pointer(&type);
        if (!entry->pull && !g_ptr_array_find_with_equal_func(entry->authors, part->author.name, g_str_equal, NULL))
            g_ptr_array_add(entry->authors, part->author.name);
    }
    if (!entry->type && agree && shared)
        entry->type = g_ascii_strdown(shared, -1);
}

/* A word before a colon may as well name a part of the project, and then stays in the title. */
static void read_title(MbNotesEntry *entry, const GPtrArray *sections)
{
    static const char *const types[] = { "feat",  "fix",  "perf", "refactor", "docs", "build",
                                         "chore", "test", "ci",   "style",    NULL };
    static MbPattern *tag;
    mb_pattern_builtin(&tag, "^\\[(?<type>[A-Za-z]++)\\]", MB_PATTERN_SEARCH);
    if (mb_revert_is_revert(entry->title)) {
        entry->type = g_strdup("revert");
        entry->is_breaking = g_str_has_prefix(entry->title, "revert!");
        return;
    }
    g_autoptr(MbMatch) match = match_conventional(entry->title);
    g_autoptr(MbMatch) tagged = match ? NULL : mb_pattern_match(tag, entry->title, NULL);
    g_autofree char *type = match || tagged ? mb_match_group(match ? match : tagged, "type") : NULL;
    entry->type = type ? g_ascii_strdown(type, -1) : NULL;
    g_autofree char *mark = match ? mb_match_group(match, "mark") : NULL;
    entry->is_breaking = mark != NULL;
    if (!type || (!g_strv_contains(types, entry->type) && !find_section(sections, entry, has_type))) {
        g_clear_pointer(&entry->type, g_free);
    } else if (match) {
        char *rest = mb_match_group(match, "rest");
        entry->scope = mb_match_group(match, "scope");
        g_free(entry->title);
        entry->title = rest;
    }
}

static void describe(MbNotesEntry *entry, const GPtrArray *sections)
{
    g_autofree char *title = entry->title;
    entry->title = g_strchomp(mb_text_without_skip_ci(title));
    read_title(entry, sections);
    read_parts(entry);
    read_footer(entry, entry->last->message);
    if (entry->pull) {
        read_footer(entry, entry->pull->body);
        g_ptr_array_add(entry->authors, (void *)entry->pull->author);
    }
    entry->is_breaking |= find_section(sections, entry, has_label) == sections->pdata[0] ||
                          find_section(sections, entry, has_type) == sections->pdata[0];
}

static GStrv copy_names(const GPtrArray *names)
{
    g_autoptr(GStrvBuilder) copy = g_strv_builder_new();
    for (guint i = 0; i < names->len; i++)
        g_strv_builder_add(copy, names->pdata[i]);
    return g_strv_builder_end(copy);
}

/* The first is for breaking changes, and the last for all that fits no other. */
static GPtrArray *list_sections(const GPtrArray *headings)
{
    GPtrArray *sections = g_ptr_array_new_with_free_func(section_free);
    add_section(sections, BREAKING, g_strsplit("breaking,breaking change,breaking-change,breaking changes", ",", -1));
    for (size_t i = 0; headings->len == 0 && i < G_N_ELEMENTS(usual); i++)
        add_section(sections, usual[i].heading, g_strsplit(usual[i].names, ",", -1));
    for (guint i = 0; i < headings->len; i++) {
        const MbNotesHeading *heading = headings->pdata[i];
        Section *first = sections->pdata[0];
        if (g_ptr_array_find_with_equal_func(heading->names, "breaking", g_str_equal, NULL)) {
            g_strfreev(first->names);
            first->group.heading = heading->heading;
            first->names = copy_names(heading->names);
        } else {
            add_section(sections, heading->heading, copy_names(heading->names));
        }
    }
    add_section(sections, OTHER, g_new0(char *, 1));
    return sections;
}

GPtrArray *mb_notes_group(GPtrArray *entries, const GPtrArray *headings)
{
    GPtrArray *sections = list_sections(headings);
    Section *other = sections->pdata[sections->len - 1];
    for (guint i = 0; i < entries->len; i++) {
        MbNotesEntry *entry = entries->pdata[i];
        describe(entry, sections);
        Section *section = entry->is_breaking ? sections->pdata[0] : find_section(sections, entry, has_label);
        if (!section)
            section = find_section(sections, entry, has_type);
        g_ptr_array_add((section ? section : other)->group.entries, entry);
    }
    if (other->group.entries->len == entries->len)
        other->group.heading = ALL;
    for (guint left = sections->len; left > 0; left--)
        if (((Section *)sections->pdata[left - 1])->group.entries->len == 0)
            g_ptr_array_remove_index(sections, left - 1);
    return sections; /* each opens with its MbNotesGroup */
}
