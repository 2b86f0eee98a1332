/* Finds, drafts and publishes a forge's releases. */
#include "bot/forge/releases.h"

#include "bot/forge/common.h"
#include "bot/sys/pause.h"

/* Ends the body of a release for as long as mb_forge_keep_latest has it a draft. */
#define WITHDRAWN_MARKER "\n\n<!-- mergebot:republish -->"

enum {
    LATEST_ROUNDS = 20,
    ROUND_MICROSECONDS = 250000,
    TAG_PAUSE = 2,
};

void mb_forge_release_free(MbForgeRelease *release)
{
    if (!release)
        return;
    g_free(release->tag);
    g_free(release->url);
    g_free(release->body);
    g_free(release);
}

static MbForgeRelease *parse(const json_t *json, GError **error)
{
    const char *body = mb_json_get_text(json, "body");
    g_autoptr(MbForgeRelease) release = g_new(MbForgeRelease, 1);
    *release = (MbForgeRelease){ .id = json_integer_value(json_object_get(json, "id")),
                                 .tag = g_strdup(mb_json_get_text(json, "tag_name")),
                                 .url = g_strdup(mb_json_get_text(json, "html_url")),
                                 .body = g_strdup(body ? body : ""),
                                 .is_draft = json_is_true(json_object_get(json, "draft")),
                                 .is_prerelease = json_is_true(json_object_get(json, "prerelease")) };
    if (release->id > 0 && release->tag)
        return g_steal_pointer(&release);
    mb_fail(error, MB_ERROR_NETWORK, "the forge sent a release without its id or tag; run again");
    return NULL;
}

static char *path_of(const MbForgeRelease *release)
{
    return g_strdup_printf("/releases/%" PRId64, release->id);
}

static int by_rank(const void *one, const void *other)
{
    const MbForgeRelease *a = *(MbForgeRelease *const *)one;
    const MbForgeRelease *b = *(MbForgeRelease *const *)other;
    return a->is_draft != b->is_draft ? a->is_draft - b->is_draft : (a->id > b->id) - (a->id < b->id);
}

/* GitHub finds no draft by its tag, and lets drafts share one. */
bool mb_forge_find_release(MbForge *forge, const char *tag, bool tidies, MbForgeRelease **release, GError **error)
{
    g_autoptr(json_t) all = forge->operations->list(forge, "/releases", error);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)mb_forge_release_free);
    if (!all)
        return false;
    for (size_t i = 0; i < json_array_size(all); i++) {
        if (g_strcmp0(mb_json_get_text(json_array_get(all, i), "tag_name"), tag) != 0)
            continue;
        MbForgeRelease *one = parse(json_array_get(all, i), error);
        if (!one)
            return false;
        g_ptr_array_add(found, one);
    }
    g_ptr_array_sort(found, by_rank);
    for (guint i = 1; tidies && i < found->len; i++) {
        const MbForgeRelease *kept = found->pdata[0];
        const MbForgeRelease *other = found->pdata[i];
        g_autofree char *path = path_of(other);
        if (other->is_draft && other->id != kept->id && g_str_equal(other->body, kept->body) &&
            !mb_common_delete(forge, path, error))
            return false;
    }
    *release = found->len > 0 ? g_ptr_array_steal_index(found, 0) : NULL;
    return true;
}

typedef struct {
    MbForge *forge;
    const char *tag;
} Search;

static bool look_for_release(void *context, bool *done, GError **error)
{
    const Search *search = context;
    g_autoptr(MbForgeRelease) release = NULL;
    bool looked = mb_forge_find_release(search->forge, search->tag, false, &release, error);
    *done = release != NULL;
    return looked;
}

MbForgeRelease *mb_forge_draft_release(MbForge *forge, const char *tag, MbOid commit, const char *body,
                                       bool is_prerelease, GError **error)
{
    g_autoptr(json_t) json =
        json_pack("{s:o, s:o, s:o, s:b, s:b}", "tag_name", mb_rest_text(tag), "name", mb_rest_text(tag), "body",
                  mb_rest_text(body), "draft", true, "prerelease", is_prerelease);
    /* GitHub needs no commit for a tag that exists, and given one, wants the right to change its workflows. */
    if (forge->operations->takes_in_tags_late) {
        json_object_set_new(json, "target_commitish", json_string(commit.hex));
        mb_pause(TAG_PAUSE);
    }
    Search search = { forge, tag };
    const MbRestCall call = { "POST", "/releases", .body = json, .look = look_for_release, .context = &search };
    g_autoptr(MbReply) reply = mb_rest_send(forge->rest, &call, error);
    if (reply && reply->status == MB_REPLY_CONFLICT) { /* Gitea's own record of the tag may have come between */
        g_clear_pointer(&reply, mb_reply_free);
        reply = mb_rest_send(forge->rest, &call, error);
    }
    MbForgeRelease *release = NULL;
    if (!reply || !mb_forge_find_release(forge, tag, true, &release, error))
        return NULL;
    /* The list may lag behind the write. */
    return release ? release : mb_reply_check(reply, error) ? parse(reply->json, error) : NULL;
}

/* Takes over @changes. */
static bool edit(MbForge *forge, MbForgeRelease *release, json_t *changes, GError **error)
{
    g_autoptr(json_t) json = changes;
    g_autofree char *path = path_of(release);
    g_autoptr(MbReply) reply = mb_rest_send(forge->rest, &(MbRestCall){ "PATCH", path, .body = json }, error);
    g_autoptr(MbForgeRelease) edited = mb_reply_check(reply, error) ? parse(reply->json, error) : NULL;
    if (!edited)
        return false;
    const MbForgeRelease former = *release;
    *release = *edited;
    *edited = former;
    return true;
}

bool mb_forge_publish_release(MbForge *forge, MbForgeRelease *release, MbPublication how, GError **error)
{
    /* Without the tag's name, GitHub may give an edited draft a made-up one. */
    json_t *changes = json_pack("{s:o, s:o, s:b, s:b}", "tag_name", mb_rest_text(release->tag), "body",
                                mb_rest_text(how.body), "draft", false, "prerelease", how.is_prerelease);
    if (!forge->operations->latest_is_last_published)
        json_object_set_new(changes, "make_latest", json_string(how.is_latest ? "true" : "false"));
    return edit(forge, release, changes, error);
}

static bool withdraw(MbForge *forge, MbForgeRelease *release, GError **error)
{
    g_autofree char *marked = g_strconcat(release->body, WITHDRAWN_MARKER, NULL);
    return edit(forge, release, json_pack("{s:o, s:b}", "body", mb_rest_text(marked), "draft", true), error);
}

static bool restore(MbForge *forge, MbForgeRelease *release, GError **error)
{
    if (!g_str_has_suffix(release->body, WITHDRAWN_MARKER))
        return true;
    /* Gitea takes an empty body for one that is to stay as it is. */
    size_t length = strlen(release->body) - strlen(WITHDRAWN_MARKER);
    g_autofree char *body = length > 0 ? g_strndup(release->body, length) : g_strdup(" ");
    return edit(forge, release, json_pack("{s:o, s:b}", "body", mb_rest_text(body), "draft", false), error);
}

bool mb_forge_keep_latest(MbForge *forge, const char *tag, const char *newest, GError **error)
{
    g_autoptr(MbForgeRelease) rightful = NULL;
    if (!forge->operations->latest_is_last_published || g_str_equal(tag, newest))
        return true;
    if (!mb_forge_find_release(forge, newest, false, &rightful, error) ||
        (rightful && !restore(forge, rightful, error)))
        return false;
    if (!rightful || rightful->is_draft || rightful->is_prerelease)
        return true;
    for (int round = 0; round < LATEST_ROUNDS; round++) {
        g_autoptr(MbReply) reply = mb_rest_get(forge->rest, "/releases/latest", error);
        if (!mb_reply_check(reply, error))
            return false;
        if (g_strcmp0(mb_json_get_text(reply->json, "tag_name"), tag) != 0)
            return true;
        /* Within one second of Gitea's clock, the higher id wins. */
        int64_t now = mb_http_header_time(reply->http, "date");
        if (now >= 0 && now <= mb_common_time(reply->json, "created_at"))
            g_usleep(ROUND_MICROSECONDS);
        else if (!withdraw(forge, rightful, error) || !restore(forge, rightful, error))
            return false;
    }
    return mb_fail(error, MB_ERROR_FORGE, "Gitea goes on calling %s the latest release, and not %s; run again", tag,
                   newest);
}
