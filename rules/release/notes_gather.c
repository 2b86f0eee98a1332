/* Makes an entry of each pull request in a stretch of history, and of each commit that came without one.
 *
 * First parents are read before the others, so whatever is still unread at a merge is what that merge brought. */
#include "rules/chain/messages.h"
#include "rules/chain/names.h"
#include "rules/release/notes.h"
#include "rules/revert/message.h"

#include <string.h>

enum {
    DEPTH_LIMIT = 2000 /* of merges within merges; what lies deeper is read once the stack has unwound */
};

typedef struct {
    const MbNotesFacts *facts;
    GHashTable *unread; /* ids in hex to MbCommits */
    GPtrArray *entries;
    GPtrArray *postponed; /* ids in hex */
} Reader;

/* What a stretch of commits lies within. */
typedef struct {
    MbNotesEntry *pull; /* the merged pull request that takes those without one of their own, or NULL */
    bool is_left_out;
    unsigned depth;
} Setting;

static void entry_free(void *data)
{
    MbNotesEntry *entry = data;
    g_ptr_array_unref(entry->parts);
    g_ptr_array_unref(entry->carriers);
    g_ptr_array_unref(entry->authors);
    g_free(entry->title);
    g_free(entry->type);
    g_free(entry->scope);
    g_free(entry->warning);
    g_free(entry);
}

static const MbNotesPull *pull_of(const Reader *reader, const MbCommit *commit)
{
    return g_hash_table_lookup(reader->facts->pulls, commit->id.hex);
}

static int64_t number_of(const Reader *reader, const MbCommit *commit)
{
    const MbNotesPull *pull = pull_of(reader, commit);
    int64_t number = pull ? pull->number : mb_subject_read_number(commit->subject);
    const char *gap = strstr(commit->message, "\n\n");
    /* A title that ends in a line break gets its number on the next line. */
    g_autofree char *paragraph = gap ? g_strndup(commit->message, (size_t)(gap - commit->message)) : NULL;
    return number || !paragraph ? number : mb_subject_read_number(paragraph);
}

static MbNotesEntry *entry_new(const Reader *reader, const MbCommit *commit)
{
    const MbNotesPull *pull = pull_of(reader, commit);
    MbNotesEntry *entry = g_new(MbNotesEntry, 1);
    *entry = (MbNotesEntry){ .last = commit,
                             .parts = g_ptr_array_new(),
                             .carriers = g_ptr_array_new(),
                             .pull = pull,
                             .number = number_of(reader, commit),
                             .title = mb_message_read_title(pull ? pull->title : commit->message),
                             .authors = g_ptr_array_new() };
    return entry;
}

static bool is_version_branch(const Reader *reader, const char *name)
{
    MbNumber number = { 0 };
    return name && mb_name_match(reader->facts->config->branches.pattern, name, &number, NULL) &&
           mb_number_is_set(number);
}

/* Whether @message tells of a merge between two of the project's own lines. */
static bool tells_of_forward(const Reader *reader, const char *message)
{
    g_auto(MbMergeNames) names = mb_merge_names_read(message);
    bool are_trunks = names.source && names.target && mb_name_is_trunk(names.source) &&
                      !g_str_equal(names.source, names.target) && strcmp(names.source, "main") != 0 &&
                      strcmp(names.source, "master") != 0; /* those are a fork's as often as not */
    return names.automatic || are_trunks || is_version_branch(reader, names.source);
}

static bool is_forward(const Reader *reader, const MbNotesEntry *entry)
{
    static MbPattern *by_hand;
    mb_pattern_builtin(&by_hand, "(?i)\\bmergebot/forward/|\\d\\.\\d+-merge-[\\w/-]*\\d\\.\\d", MB_PATTERN_SEARCH);
    const MbNotesPull *pull = entry->pull;
    bool is_merge = entry->last->parent_count > 1;
    if (tells_of_forward(reader, entry->title))
        return true;
    if (pull)
        return mb_pattern_test(by_hand, pull->head) ||
               (is_merge && !pull->is_from_fork &&
                (is_version_branch(reader, pull->head) || mb_name_is_trunk(pull->head)));
    return is_merge &&
           (tells_of_forward(reader, entry->last->message) || mb_pattern_test(by_hand, entry->last->subject));
}

/* Whether it only cuts, bumps or releases: the bot's commits, and people's that say no more than that. */
static bool is_chore(const Reader *reader, const MbNotesEntry *entry)
{
    static MbPattern *trailer;
    static MbPattern *head;
    static MbPattern *title;
    mb_pattern_builtin(&title,
                       "(?i)^(?:revert \")?(?:(?:chore|release|rel|docs?|build|ci|maint|version): |\\w+ )?(?:"
                       "(?:bump|init|set|change|update) (?:the )?version (?:from \\S+ )?(?:to )?v?\\d[^\\s\"]*"
                       "|(?:update|prepare) (?:the )?change ?log(?: for (?:the )?v?\\d\\S*(?: release)?)?"
                       "|(?:prepare|create) (?:release branch )?(?:release/|branch-)v?\\d[\\w.]*"
                       "|prepar(?:e|ing) \\S+ development version \\S+|v\\d[\\d.]* updates"
                       ")\"?(?: ?\\[[\\w ]*\\])*$|^update to v?\\d+\\.[\\d.]+$|^\\[maven-release-plugin\\] ",
                       MB_PATTERN_SEARCH);
    const MbPattern *subject = reader->facts->config->forward.release_only.subject;
    g_autoptr(MbMatch) match = subject ? mb_pattern_match(subject, entry->title, NULL) : NULL;
    const MbCommit *first = entry->parts->pdata[0];
    return match || mb_pattern_test(title, entry->title) ||
           mb_pattern_search(&trailer, "(?m)^[ \\t]*Mergebot-(?:Cut|Release): ", first->message) ||
           mb_pattern_search(&head, "\\bmergebot/(?:cut|publish)/",
                             entry->pull ? entry->pull->head : entry->last->subject);
}

/* Takes @entry. */
static void add_entry(Reader *reader, MbNotesEntry *entry)
{
    if (entry->parts->len == 0 || is_forward(reader, entry) || is_chore(reader, entry))
        entry_free(entry);
    else
        g_ptr_array_add(reader->entries, entry);
}

static void read_line(Reader *reader, const char *tip, Setting setting);

static void read_merge(Reader *reader, const MbCommit *merge, Setting setting)
{
    MbNotesEntry *entry = entry_new(reader, merge);
    const bool is_plain = !entry->number && !is_forward(reader, entry);
    const guint first = reader->entries->len;
    if (is_forward(reader, entry))
        setting.pull = NULL;
    else if (entry->number)
        setting.pull = entry;
    setting.depth++;
    for (size_t i = 1; i < merge->parent_count; i++)
        read_line(reader, merge->parents[i].hex, setting);
    for (guint i = first; is_plain && i < reader->entries->len; i++)
        g_ptr_array_add(((MbNotesEntry *)reader->entries->pdata[i])->carriers, (void *)merge);
    add_entry(reader, entry);
}

static void read_commit(Reader *reader, const MbCommit *commit, Setting setting)
{
    int64_t number = number_of(reader, commit);
    if (setting.pull && (!number || number == setting.pull->number)) {
        g_ptr_array_add(setting.pull->parts, (void *)commit);
        return;
    }
    MbNotesEntry *previous = reader->entries->len ? reader->entries->pdata[reader->entries->len - 1] : NULL;
    if (previous && previous->pull && previous->pull == pull_of(reader, commit) && commit->parent_count == 1 &&
        mb_oid_equal(previous->last->id, commit->parents[0])) {
        previous->last = commit; /* the pull request was rebased */
        g_ptr_array_add(previous->parts, (void *)commit);
        return;
    }
    MbNotesEntry *entry = entry_new(reader, commit);
    g_ptr_array_add(entry->parts, (void *)commit);
    add_entry(reader, entry);
}

static void read_line(Reader *reader, const char *tip, Setting setting)
{
    if (setting.depth > DEPTH_LIMIT) {
        g_ptr_array_add(reader->postponed, (void *)tip);
        return;
    }
    g_autoptr(GPtrArray) line = g_ptr_array_new();
    for (MbCommit *commit = g_hash_table_lookup(reader->unread, tip); commit;) {
        g_hash_table_remove(reader->unread, commit->id.hex);
        g_ptr_array_add(line, commit);
        commit = commit->parent_count ? g_hash_table_lookup(reader->unread, commit->parents[0].hex) : NULL;
    }
    for (guint left = line->len; left > 0; left--) {
        const MbCommit *commit = line->pdata[left - 1];
        Setting own = setting;
        own.is_left_out |= g_hash_table_contains(reader->facts->left_out, commit->id.hex) != 0;
        if (commit->parent_count > 1)
            read_merge(reader, commit, own);
        else if (!own.is_left_out)
            read_commit(reader, commit, own);
    }
}

GPtrArray *mb_notes_gather(const MbNotesFacts *facts)
{
    g_autoptr(GHashTable) unread = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) postponed = g_ptr_array_new();
    for (guint i = 0; i < facts->commits->len; i++)
        g_hash_table_insert(unread, ((MbCommit *)facts->commits->pdata[i])->id.hex, facts->commits->pdata[i]);
    Reader reader = { facts, unread, g_ptr_array_new_with_free_func(entry_free), postponed };
    read_line(&reader, facts->tip.hex, (Setting){ 0 });
    for (guint i = 0; i < postponed->len; i++)
        read_line(&reader, postponed->pdata[i], (Setting){ 0 });
    return reader.entries;
}
