/* Runs `git merge-tree --write-tree -z` and reads its output: a tree, the unmerged entries, then typed messages. */
#include "bot/git/merge/opinion.h"

enum {
    MODE_LENGTH = 6,
    ID_OFFSET = MODE_LENGTH + 1, /* in "MODE ID STAGE\tPATH" */
    STAGE_OFFSET = ID_OFFSET + MB_OID_LENGTH + 1,
    PATH_OFFSET = STAGE_OFFSET + 2,
    OLDEST_MINOR_VERSION = 38,
};

/* By the start of a message's type, which git keeps stable. The first row that fits counts. */
static const struct {
    const char *type;
    MbClashKind kind;
    const char *reason;
} CONFLICTS[] = {
    { "CONFLICT (contents)", MB_CLASH_CONTENT, "changed on both sides" },
    { "CONFLICT (binary)", MB_CLASH_BINARY, "changed on both sides, and not to be merged as text" },
    { "CONFLICT (modify/delete)", MB_CLASH_DELETED, "deleted on one side and changed on the other" },
    { "CONFLICT (submodule", MB_CLASH_SUBMODULE, "a submodule that both sides moved" },
    { "CONFLICT (directory rename suggested)", MB_CLASH_LAYOUT, "added to a directory that the other side moved" },
    { "CONFLICT (file/directory)", MB_CLASH_LAYOUT, "a file on one side and a directory on the other" },
    { "CONFLICT (distinct modes)", MB_CLASH_LAYOUT, "of a different type on each side" },
    { "CONFLICT (rename/rename)", MB_CLASH_LAYOUT, "moved to a different place on each side" },
    { "CONFLICT (rename/delete)", MB_CLASH_LAYOUT, "moved here on one side and deleted on the other" },
    { "CONFLICT", MB_CLASH_LAYOUT, "moved in a way that clashes with the other side" },
};

void mb_opinion_free(MbOpinion *opinion)
{
    if (!opinion)
        return;
    g_hash_table_unref(opinion->unmerged);
    g_free(opinion);
}

typedef struct {
    const char *next;
    const char *end;
} Fields;

/* Returns the next field, or "" when none is left. */
static const char *take_field(Fields *fields)
{
    if (fields->next >= fields->end)
        return "";
    const char *field = fields->next;
    fields->next += strlen(field) + 1;
    return field;
}

static MbUnmerged *get_unmerged(MbOpinion *opinion, const char *path)
{
    MbUnmerged *unmerged = g_hash_table_lookup(opinion->unmerged, path);
    if (!unmerged) {
        unmerged = g_new(MbUnmerged, 1);
        *unmerged = (MbUnmerged){ .kind = MB_CLASH_CONTENT, .reason = "left unmerged by git" };
        g_hash_table_insert(opinion->unmerged, g_strdup(path), unmerged);
    }
    return unmerged;
}

static bool read_entries(MbOpinion *opinion, Fields *fields)
{
    for (const char *field; *(field = take_field(fields));) {
        if (strlen(field) <= PATH_OFFSET || field[STAGE_OFFSET] < '1' || field[STAGE_OFFSET] > '3')
            return false;
        g_autofree char *hex = g_strndup(field + ID_OFFSET, MB_OID_LENGTH);
        MbUnmerged *unmerged = get_unmerged(opinion, field + PATH_OFFSET);
        MbEntry *stages[] = { &unmerged->base, &unmerged->sides[MB_SIDE_TARGET], &unmerged->sides[MB_SIDE_SOURCE] };
        *stages[field[STAGE_OFFSET] - '1'] = (MbEntry){ (MbMode)g_ascii_strtoull(field, NULL, 8), mb_oid_parse(hex) };
    }
    return true;
}

static void classify(MbOpinion *opinion, const char *path, const char *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CONFLICTS); i++) {
        if (!g_str_has_prefix(type, CONFLICTS[i].type))
            continue;
        /* A path may have several messages, of which "contents" says least. */
        MbUnmerged *unmerged = get_unmerged(opinion, path);
        if (unmerged->kind == MB_CLASH_CONTENT ||
            (unmerged->kind != MB_CLASH_LAYOUT && CONFLICTS[i].kind == MB_CLASH_LAYOUT)) {
            unmerged->kind = CONFLICTS[i].kind;
            unmerged->reason = CONFLICTS[i].reason;
        }
        return;
    }
}

/* Each is a count, that many paths, a type and a text. Some conflicts, such as a directory that was split, show only
 * here. Advice in prose may follow the last. */
static void read_messages(MbOpinion *opinion, Fields *fields)
{
    guint64 count = 0;
    while (g_ascii_string_to_unsigned(take_field(fields), 10, 1, G_MAXINT, &count, NULL)) {
        const char *path = take_field(fields);
        while (--count > 0)
            take_field(fields);
        classify(opinion, path, take_field(fields));
        take_field(fields);
    }
}

static MbOpinion *parse(const MbProcess *git)
{
    Fields fields = { git->out->str, git->out->str + git->out->len };
    g_autoptr(MbOpinion) opinion = g_new(MbOpinion, 1);
    *opinion = (MbOpinion){ .tree = mb_oid_parse(take_field(&fields)),
                            .clean = git->exit_code == 0,
                            .unmerged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    if (git->exit_code > 1 || !mb_oid_is_set(opinion->tree) || !read_entries(opinion, &fields))
        return NULL;
    read_messages(opinion, &fields);
    return g_steal_pointer(&opinion);
}

/* True only if git says so itself: one that fails here too is broken, not old. */
static bool is_too_old(MbSandbox *sandbox)
{
    static const char VERSION_2[] = "git version 2.";
    g_auto(MbProcess) git = { 0 };
    if (!mb_sandbox_run_git(sandbox, (const char *[]){ "--version", NULL }, &git, NULL))
        return false;
    return g_str_has_prefix(git.out->str, "git version 1.") ||
           (g_str_has_prefix(git.out->str, VERSION_2) &&
            g_ascii_strtoull(git.out->str + strlen(VERSION_2), NULL, 10) < OLDEST_MINOR_VERSION);
}

MbOpinion *mb_opinion_ask(MbSandbox *sandbox, MbOid target, MbOid source, GError **error)
{
    g_autofree char *program = g_find_program_in_path("git");
    if (!program) {
        mb_fail(error, MB_ERROR_CONFIG, "git is not installed");
        return NULL;
    }
    const char *arguments[] = { "merge-tree", "--write-tree", "-z", target.hex, source.hex, NULL };
    g_auto(MbProcess) git = { 0 };
    if (!mb_sandbox_run_git(sandbox, arguments, &git, error))
        return NULL;
    MbOpinion *opinion = parse(&git);
    if (opinion)
        return opinion;
    if (is_too_old(sandbox))
        mb_fail(error, MB_ERROR_CONFIG, "git is too old");
    else
        mb_fail(error, MB_ERROR_GIT, "git merge-tree exited with %d and no result: %.300s", git.exit_code,
                git.err->len > 0 ? g_strstrip(git.err->str) : "it gave no reason");
    return NULL;
}
