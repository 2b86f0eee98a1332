/* Issues, which GitHub and Gitea handle alike. */
#include "bot/forge/issues.h"

#include "bot/forge/common.h"

typedef struct {
    MbForge *forge;
    const char *marker;
    json_t *found; /* the open issues that are ours */
} Search;

static void search_clear(Search *search)
{
    json_decref(search->found);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static int64_t number_of(const json_t *issue)
{
    return json_integer_value(json_object_get(issue, "number"));
}

/* Anyone can put a marker into an issue, and could go on editing what the bot seems to say there. */
static bool is_trusted(MbForge *forge, const json_t *issue, bool *trusted, GError **error)
{
    static const char *const insiders[] = { "OWNER", "MEMBER", "COLLABORATOR", NULL };
    const char *association = mb_json_get_text(issue, "author_association");
    *trusted = (association && g_strv_contains(insiders, association)) ||
               g_strcmp0(mb_json_get_text(json_object_get(issue, "user"), "type"), "Bot") == 0;
    if (*trusted)
        return true;
    g_autoptr(MbReply) reply = mb_common_get_from_root(forge, "/user", error);
    if (!reply)
        return false;
    if (association && reply->status == MB_REPLY_FORBIDDEN) /* a GitHub App is no user */
        return true;
    if (!mb_reply_check(reply, error))
        return false;
    g_autofree char *author = mb_common_author(issue);
    *trusted = g_strcmp0(mb_json_get_text(reply->json, "login"), author) == 0;
    return true;
}

static bool look_for_issues(void *context, bool *done, GError **error)
{
    Search *search = context;
    g_autoptr(json_t) issues = search->forge->operations->list_issues(search->forge, error);
    json_array_clear(search->found);
    for (size_t i = 0; i < json_array_size(issues); i++) {
        json_t *issue = json_array_get(issues, i);
        const char *body = mb_json_get_text(issue, "body");
        bool trusted = false;
        if (!body || !g_str_has_prefix(body, search->marker) || json_is_object(json_object_get(issue, "pull_request")))
            continue;
        if (!is_trusted(search->forge, issue, &trusted, error))
            return false;
        if (trusted)
            json_array_append(search->found, issue);
    }
    *done = json_array_size(search->found) > 0;
    return issues != NULL;
}

static bool open_issue(Search *search, MbWords words, GError **error)
{
    g_autoptr(json_t) json =
        json_pack("{s:o, s:o}", "title", mb_rest_text(words.title), "body", mb_rest_text(words.body));
    MbRestCall call = { .method = "POST", .path = "/issues", .body = json, .look = look_for_issues, .context = search };
    g_autoptr(MbReply) reply = mb_rest_send(search->forge->rest, &call, error);
    if (!mb_reply_check(reply, error))
        return false;
    if (reply->status == MB_REPLY_FOUND_DONE)
        return true;
    return (number_of(reply->json) > 0 && json_array_append(search->found, reply->json) == 0) ||
           mb_reply_fail_nonsense(reply, "an issue", error);
}

static bool set_field(MbForge *forge, const json_t *issue, const char *key, const char *text, GError **error)
{
    g_autofree char *path = g_strdup_printf("/issues/%" PRId64, number_of(issue));
    g_autoptr(json_t) json = json_pack("{s:o}", key, mb_rest_text(text));
    g_autoptr(MbReply) reply =
        mb_rest_send(forge->rest, &(MbRestCall){ .method = "PATCH", .path = path, .body = json }, error);
    return mb_reply_check(reply, error);
}

/* A forge may trim a body, and store its line ends in its own way. */
static bool has_body(const json_t *issue, const char *body)
{
    g_autoptr(GString) stored = g_string_new(mb_json_get_text(issue, "body"));
    g_string_replace(stored, "\r", "", 0);
    return g_str_equal(g_strchomp(stored->str), body);
}

bool mb_forge_keep_issue(MbForge *forge, const char *marker, MbWords words, bool may_open, char **url, GError **error)
{
    g_autofree char *body = g_strchomp(g_strconcat(marker, "\n", words.body, NULL));
    g_auto(Search) search = { forge, marker, json_array() };
    bool exists = false;
    if (!look_for_issues(&search, &exists, error) ||
        (!exists && may_open && !open_issue(&search, (MbWords){ words.title, body }, error)))
        return false;

    const json_t *oldest = json_array_get(search.found, 0);
    for (size_t i = 1; i < json_array_size(search.found); i++)
        if (number_of(json_array_get(search.found, i)) < number_of(oldest))
            oldest = json_array_get(search.found, i);
    for (size_t i = 0; i < json_array_size(search.found); i++) {
        const json_t *issue = json_array_get(search.found, i);
        if (issue != oldest && !set_field(forge, issue, "state", "closed", error))
            return false;
    }
    if (oldest && !has_body(oldest, body) && !set_field(forge, oldest, "body", body, error))
        return false;
    *url = g_strdup(mb_json_get_text(oldest, "html_url"));
    return true;
}

static void labelled_free(MbLabelled *item)
{
    g_free(item->title);
    g_free(item);
}

static void pick_labelled(const json_t *item, const GPtrArray *labels, GPtrArray *found)
{
    for (guint i = 0; i < labels->len; i++) {
        if (!mb_common_has_label(json_object_get(item, "labels"), labels->pdata[i]))
            continue;
        const char *title = mb_json_get_text(item, "title");
        const MbLabelled labelled = { number_of(item), g_strdup(title ? title : ""), labels->pdata[i] };
        g_ptr_array_add(found, g_memdup2(&labelled, sizeof labelled));
        return;
    }
}

/* The forges' own filters will not do: GitHub's wants all the labels at once, and Gitea's minds the case. */
GPtrArray *mb_forge_list_labelled(MbForge *forge, const GPtrArray *labels, GError **error)
{
    g_autoptr(json_t) issues = forge->operations->list_issues(forge, error);
    g_autoptr(json_t) pulls = issues ? forge->operations->list(forge, "/pulls?state=open", error) : NULL;
    if (!pulls)
        return NULL;
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)labelled_free);
    for (size_t i = 0; i < json_array_size(issues); i++)
        if (!json_is_object(json_object_get(json_array_get(issues, i), "pull_request")))
            pick_labelled(json_array_get(issues, i), labels, found);
    for (size_t i = 0; i < json_array_size(pulls); i++)
        pick_labelled(json_array_get(pulls, i), labels, found);
    return found;
}
