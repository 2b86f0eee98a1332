/* What a forge keeps beside a commit: its statuses, its checks and its author's account. */
#include "bot/forge/common.h"
#include "rules/pattern.h"
#include "rules/text.h"

enum {
    DESCRIPTION_LIMIT = 140,
    LAST_SHORT_CHARACTER = 0xFFFF,
};

/* GitHub refuses a description with a character that takes four bytes. */
static char *fit_description(const char *description)
{
    g_autofree char *valid = g_utf8_make_valid(description, -1);
    g_autofree char *line = mb_text_line(valid);
    g_autoptr(GString) narrow = g_string_new(NULL);
    for (const char *p = line; *p; p = g_utf8_next_char(p))
        g_string_append_unichar(narrow, g_utf8_get_char(p) > LAST_SHORT_CHARACTER ? '?' : g_utf8_get_char(p));
    return g_strstrip(mb_text_shorten(narrow->str, DESCRIPTION_LIMIT));
}

const char *mb_common_status_state(const json_t *status)
{
    const char *state = mb_json_get_text(status, "state");
    return state ? state : mb_json_get_text(status, "status"); /* Gitea takes the one and gives the other */
}

typedef struct {
    MbForge *forge;
    MbOid commit;
    const char *context;
    const char *state;
    const char *description;
} Status;

static bool look_for_status(void *context, bool *done, GError **error)
{
    const Status *wanted = context;
    g_autoptr(json_t) statuses = wanted->forge->operations->list_statuses(wanted->forge, wanted->commit, error);
    if (!statuses)
        return false;
    *done = false;
    for (size_t i = 0; i < json_array_size(statuses); i++) {
        const json_t *item = json_array_get(statuses, i);
        const char *name = mb_json_get_text(item, "context");
        if (!name || g_ascii_strcasecmp(name, wanted->context) != 0)
            continue;
        const char *description = mb_json_get_text(item, "description");
        *done = g_strcmp0(mb_common_status_state(item), wanted->state) == 0 &&
                g_str_equal(description ? description : "", wanted->description);
        break;
    }
    return true;
}

bool mb_forge_set_status(MbForge *forge, MbOid commit, const char *context, MbMark mark, const char *description,
                         GError **error)
{
    g_autofree char *fitted = fit_description(description);
    Status status = { forge, commit, context, mark == MB_MARK_SUCCESS ? "success" : "failure", fitted };
    bool done = false;
    if (!look_for_status(&status, &done, error))
        return false;
    if (done)
        return true;

    g_autofree char *path = g_strconcat("/statuses/", commit.hex, NULL);
    g_autoptr(json_t) json = json_pack("{s:s, s:o, s:o}", "state", status.state, "context", mb_rest_text(context),
                                       "description", mb_rest_text(fitted));
    MbRestCall call = { .method = "POST", .path = path, .body = json, .look = look_for_status, .context = &status };
    g_autoptr(MbReply) reply = mb_rest_send(forge->rest, &call, error);
    return mb_reply_check(reply, error);
}

static void note_check(GHashTable *checks, const char *name, const char *outcome)
{
    MbCi so_far = (MbCi)GPOINTER_TO_INT(g_hash_table_lookup(checks, name));
    g_hash_table_insert(checks, g_strdup(name), GINT_TO_POINTER(mb_ci_weigh(so_far, outcome)));
}

GHashTable *mb_forge_read_checks(MbForge *forge, MbOid commit, GError **error)
{
    g_autoptr(json_t) statuses = forge->operations->list_statuses(forge, commit, error);
    g_autoptr(json_t) runs = NULL;
    if (!statuses ||
        (forge->operations->list_check_runs && !(runs = forge->operations->list_check_runs(forge, commit, error))))
        return NULL;
    static MbPattern *event; /* Gitea ends a job's name with what started it */
    mb_pattern_builtin(&event, " \\((?:push|pull_request)\\)$", MB_PATTERN_SEARCH);
    GHashTable *checks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_similar(checks);
    for (size_t i = 0; i < json_array_size(statuses); i++) {
        const json_t *item = json_array_get(statuses, i);
        const char *context = mb_json_get_text(item, "context");
        char *lower = g_ascii_strdown(context ? context : "", -1);
        g_autofree char *name = mb_pattern_replace(event, lower, "");
        if (g_hash_table_add(seen, lower) && !g_str_has_prefix(name, "mergebot/"))
            note_check(checks, name, mb_common_status_state(item));
    }
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        const char *name = mb_json_get_text(run, "name");
        note_check(checks, name ? name : "", mb_json_get_text(run, "conclusion"));
    }
    return checks;
}

/* Asks for a list of one, since the commit itself would come with its whole diff. */
bool mb_forge_find_author(MbForge *forge, MbOid commit, char **login, GError **error)
{
    g_autofree char *path = g_strconcat("/commits?", forge->operations->one_commit_query, "&sha=", commit.hex, NULL);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    if (!mb_reply_check(reply, error))
        return false;
    const json_t *found = json_array_get(reply->json, 0);
    if (g_strcmp0(mb_json_get_text(found, "sha"), commit.hex) != 0)
        return mb_reply_fail_nonsense(reply, "that commit", error);
    *login = g_strdup(mb_json_get_text(json_object_get(found, "author"), "login"));
    return true;
}
