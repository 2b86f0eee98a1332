/* Asks a branch's history about its pins and its rules. */
#include "bot/jobs/compat/past.h"

#include "bot/git/tree.h"
#include "bot/jobs/compat/private.h"
#include "rules/compat/record.h"

enum {
    HISTORY_LIMIT = 20000
};

void mb_bans_add(GPtrArray *bans, const char *text)
{
    g_autoptr(MbBan) ban = mb_ban_parse(text, NULL);
    for (guint i = 0; ban && i < bans->len; i++)
        if (g_str_equal(((const MbBan *)bans->pdata[i])->text, ban->text))
            return;
    if (ban)
        g_ptr_array_add(bans, g_steal_pointer(&ban));
}

bool mb_pins_collect_bans(MbRepo *repo, MbRange range, GPtrArray *bans, GError **error)
{
    static MbPattern *mention;
    static MbPattern *escapes;
    mb_pattern_builtin(
        &mention, "(?:^" MB_BAN_TRAILER "|\\b(?:Block|Unblock) (?=.* \\Q" MB_PINS_MARK "\\E))(?<ban>.+?)(?: on |$)",
        MB_PATTERN_SEARCH);
    mb_pattern_builtin(&escapes, "[`\\r]|\\xe2\\x80\\x8b", MB_PATTERN_SEARCH);
    range.limit = range.limit ? range.limit : HISTORY_LIMIT;
    g_autoptr(GPtrArray) commits = mb_history_list(repo, range, error);
    for (guint i = commits ? commits->len : 0; i-- > 0;) {
        const MbCommit *commit = commits->pdata[i];
        if (!strstr(commit->message, MB_PINS_MARK))
            continue;
        g_autofree char *message = mb_pattern_replace(escapes, commit->message, "");
        g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
        for (char **line = lines; *line; line++) {
            g_autoptr(MbMatch) match = mb_pattern_match(mention, *line, NULL);
            g_autofree char *text = match ? mb_match_group(match, "ban") : NULL;
            if (text)
                mb_bans_add(bans, text);
        }
    }
    return commits != NULL;
}

MbCommit *mb_pins_find_last_change(MbRepo *repo, MbOid tip, const char *path, MbEntry entry, GError **error)
{
    for (int depth = 0; depth < HISTORY_LIMIT; depth++) {
        g_autoptr(MbCommit) commit = mb_commit_read(repo, tip, error);
        if (!commit)
            return NULL;
        tip = MB_NO_OID;
        for (size_t i = 0; i < commit->parent_count && !mb_oid_is_set(tip); i++) {
            MbEntry before;
            if (!mb_tree_find(repo, commit->parents[i], path, &before, NULL))
                return NULL;
            if (mb_entry_equal(before, entry))
                tip = commit->parents[i];
        }
        if (!mb_oid_is_set(tip))
            return g_steal_pointer(&commit);
    }
    return NULL;
}

typedef struct {
    const char *path;
    MbEntry entry;
    char *text; /* "" if the file is absent */
} ConfigFile;

static void config_file_clear(ConfigFile *file)
{
    g_free(file->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ConfigFile, config_file_clear)

static bool read_config(MbRepo *repo, MbOid treeish, ConfigFile *file, GError **error)
{
    if (!mb_project_find_config(repo, treeish, &file->path, &file->entry, error))
        return false;
    if (file->entry.mode == MB_MODE_ABSENT)
        file->path = ".github/mergebot.yml";
    file->text = file->entry.mode == MB_MODE_ABSENT ? g_strdup("")
                                                    : mb_text_file_read(repo, file->entry, MB_CONFIG_SIZE_LIMIT, error);
    if (!file->text)
        g_prefix_error(error, "cannot edit the rules in %s, which has to be in UTF-8 for that: ", file->path);
    return file->text != NULL;
}

static bool has_rule(MbRepo *repo, MbEntry entry, const MbPinRule *rule)
{
    g_autoptr(GBytes) text = mb_entry_is_file(entry) ? mb_blob_read(repo, entry.id, MB_CONFIG_SIZE_LIMIT, NULL) : NULL;
    g_autoptr(MbConfig) config = text ? mb_config_parse("", text, NULL) : NULL;
    return config && mb_pin_rules_find(config->compat.rules, rule);
}

MbCommit *mb_pins_find_recording(MbRepo *repo, MbOid tip, const MbPinRule *rule, GError **error)
{
    g_autoptr(MbCommit) oldest = NULL;
    MbEntry known = { 0 };
    for (int depth = 0; depth < HISTORY_LIMIT && mb_oid_is_set(tip); depth++) {
        const char *path = NULL;
        MbEntry entry;
        /* Past the tip, a commit that cannot be read is the end of a shallow clone. */
        if (!mb_project_find_config(repo, tip, &path, &entry, oldest ? NULL : error) ||
            ((!oldest || !mb_entry_equal(entry, known)) && !has_rule(repo, entry, rule)))
            break;
        known = entry;
        g_clear_pointer(&oldest, mb_commit_free);
        if (!(oldest = mb_commit_read(repo, tip, error)))
            return NULL;
        tip = oldest->parent_count > 0 ? oldest->parents[0] : MB_NO_OID;
    }
    return g_steal_pointer(&oldest);
}

/* Stores the file as it was before @rule came, if adding it to that gives today's @text. */
static bool find_former(MbRepo *repo, MbOid tip, const MbPinRule *rule, const char *text, ConfigFile *former)
{
    g_autoptr(MbCommit) recording = mb_pins_find_recording(repo, tip, rule, NULL);
    if (!recording || recording->parent_count == 0 || !read_config(repo, recording->parents[0], former, NULL))
        return false;
    g_autofree char *again = mb_record_edit("", former->text, NULL, rule, NULL);
    return g_strcmp0(again, text) == 0;
}

bool mb_pins_record(MbPins *pins, MbRepo *repo, const MbPinRule *before, const MbPinRule *after, GError **error)
{
    g_auto(ConfigFile) file = { 0 };
    if (!read_config(repo, pins->tree, &file, error))
        return false;
    g_autofree char *text = mb_record_edit(file.path, file.text, before, after, error);
    if (!text || g_str_equal(text, file.text))
        return text != NULL;

    g_auto(ConfigFile) former = { 0 };
    bool restores = !after && find_former(repo, pins->tip, before, file.text, &former);
    g_autoptr(GPtrArray) edits = mb_files_new();
    if (restores ? former.entry.mode == MB_MODE_ABSENT : !*text)
        mb_files_add(edits, file.path, (MbEntry){ 0 });
    else if (!mb_pins_write_file(repo, edits, file.path, file.entry.mode, restores ? former.text : text, error))
        return false;
    if (file.entry.mode == MB_MODE_ABSENT)
        mb_pin_notes_add(pins->remarks, file.path, 0, "is new; with it, a mergebot server forwards branches unasked");
    mb_pin_notes_add(pins->edits, file.path, 0, "the rule %s is %s", (after ? after : before)->value,
                     after ? "recorded" : "removed");
    pins->has_changed = true;
    return mb_tree_edit(repo, pins->tree, edits, &pins->tree, error);
}
