/* Uploads the files of a release. */
#include "bot/forge/common.h"
#include "bot/forge/releases.h"

typedef struct {
    MbForge *forge;
    const MbForgeRelease *release;
    const MbAsset *asset;
} Upload;

/* Returns the release's assets that have the name. Gitea's list has no pages, and may hold a name twice. */
static json_t *list_namesakes(const Upload *upload, GError **error)
{
    g_autofree char *path = g_strdup_printf("/releases/%" PRId64 "/assets", upload->release->id);
    g_autoptr(MbReply) reply = mb_rest_get_all(upload->forge->rest, path, error);
    if (!mb_reply_check(reply, error))
        return NULL;
    json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(reply->json); i++)
        if (g_strcmp0(mb_json_get_text(json_array_get(reply->json, i), "name"), upload->asset->name) == 0)
            json_array_append(found, json_array_get(reply->json, i));
    return found;
}

/* On GitHub, an upload that broke off leaves an asset behind. */
static bool is_whole(const json_t *stored)
{
    const char *state = mb_json_get_text(stored, "state");
    return !state || g_str_equal(state, "uploaded");
}

static bool is_same(const json_t *stored, const MbAsset *asset)
{
    const char *digest = mb_json_get_text(stored, "digest");
    if (!is_whole(stored) ||
        json_integer_value(json_object_get(stored, "size")) != (json_int_t)g_bytes_get_size(asset->content))
        return false;
    if (!digest || !g_str_has_prefix(digest, "sha256:"))
        return true;
    g_autofree char *ours = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, asset->content);
    return g_str_equal(digest + strlen("sha256:"), ours);
}

bool mb_forge_has_asset(MbForge *forge, const MbForgeRelease *release, const MbAsset *asset, bool *has, GError **error)
{
    g_autoptr(json_t) stored = list_namesakes(&(Upload){ forge, release, asset }, error);
    *has = json_array_size(stored) > 0;
    for (size_t i = 0; i < json_array_size(stored); i++) {
        if (is_same(json_array_get(stored, i), asset))
            continue;
        if (!release->is_draft && is_whole(json_array_get(stored, i)))
            return mb_fail(error, MB_ERROR_CONFIG,
                           "%s is published with another '%s'; give the file a new name, or leave it out", release->tag,
                           asset->name);
        *has = false;
    }
    return stored != NULL;
}

/* Leaves at most one asset of the name, the wanted one, and stores whether it is there. */
static bool clear_the_way(void *context, bool *done, GError **error)
{
    const Upload *upload = context;
    g_autoptr(json_t) stored = list_namesakes(upload, error);
    *done = false;
    for (size_t i = 0; i < json_array_size(stored); i++) {
        int64_t id = json_integer_value(json_object_get(json_array_get(stored, i), "id"));
        g_autofree char *path = upload->forge->operations->nests_assets
                                    ? g_strdup_printf("/releases/%" PRId64 "/assets/%" PRId64, upload->release->id, id)
                                    : g_strdup_printf("/releases/assets/%" PRId64, id);
        if (!*done && is_same(json_array_get(stored, i), upload->asset))
            *done = true;
        else if (!mb_common_delete(upload->forge, path, error))
            return false;
    }
    return stored != NULL;
}

bool mb_forge_upload_asset(MbForge *forge, const MbForgeRelease *release, const MbAsset *asset, GError **error)
{
    Upload upload = { forge, release, asset };
    bool done = false;
    if (!clear_the_way(&upload, &done, error))
        return false;
    if (done)
        return true;
    const char *api = mb_rest_get_api(forge->rest);
    g_autofree char *root =
        forge->operations->find_upload_root ? forge->operations->find_upload_root(api) : g_strdup(api);
    g_autofree char *repo = g_uri_escape_string(mb_rest_get_name(forge->rest), "/", false);
    g_autofree char *name = mb_rest_escape(asset->name);
    g_autofree char *url =
        g_strdup_printf("%s/repos/%s/releases/%" PRId64 "/assets?name=%s", root, repo, release->id, name);
    const MbRestCall call = { "POST", .url = url, .file = asset->content, .look = clear_the_way, .context = &upload };
    g_autoptr(MbReply) reply = mb_rest_send(forge->rest, &call, error);
    return mb_reply_check(reply, error);
}
