/* The forge's release of a tag: a draft first, since a published one may be immutable, then its files, then public. */
#include <sys/stat.h>

#include "bot/forge/releases.h"
#include "bot/jobs/release/notes.h"
#include "bot/jobs/release/publish/private.h"
#include "bot/sys/log.h"

#define ASSET_LIMIT (INT64_C(2) << 30) /* GitHub's */

static void asset_free(MbAsset *asset)
{
    g_free(asset->name);
    g_bytes_unref(asset->content);
    g_free(asset);
}

static bool add_asset(GPtrArray *assets, const char *path, GError **error)
{
    static MbPattern *plain; /* GitHub renames any other, and the next run would not find it */
    g_autofree char *name = g_path_get_basename(path);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return mb_fail(error, MB_ERROR_CONFIG, "the asset '%s' is no file; check the path", path);
    if (status.st_size == 0 || status.st_size >= ASSET_LIMIT)
        return mb_fail(error, MB_ERROR_CONFIG, "the asset '%s' is %s; leave it out", path,
                       status.st_size == 0 ? "empty" : "not under the limit of 2 GiB");
    if (!mb_pattern_search(&plain, "\\A[\\w+-]++(?:\\.[\\w+-]++)*+\\z", name))
        return mb_fail(error, MB_ERROR_CONFIG,
                       "the forge might rename the asset '%s'; name it with letters, digits, + - _ and inner dots",
                       name);
    for (guint i = 0; i < assets->len; i++)
        if (g_ascii_strcasecmp(((const MbAsset *)assets->pdata[i])->name, name) == 0)
            return mb_fail(error, MB_ERROR_CONFIG, "two assets are called '%s'; rename one", name);

    g_autoptr(GError) fault = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &fault);
    if (!file)
        return mb_fail(error, MB_ERROR_CONFIG, "%s", fault->message);
    MbAsset *asset = g_new(MbAsset, 1);
    *asset = (MbAsset){ g_steal_pointer(&name), g_mapped_file_get_bytes(file) };
    g_ptr_array_add(assets, asset);
    return true;
}

GPtrArray *mb_publish_open_assets(GStrv paths, GError **error)
{
    g_autoptr(GPtrArray) assets = g_ptr_array_new_with_free_func((GDestroyNotify)asset_free);
    for (char **path = paths; path && *path; path++)
        if (!add_asset(assets, *path, error))
            return NULL;
    return g_steal_pointer(&assets);
}

/* A draft that people have written keeps their words. */
static char *write_body(const MbPublishing *self, MbOid commit, const MbForgeRelease *draft, GError **error)
{
    const MbEdition *edition = self->report->edition;
    const MbNotesQuery query = { .branch = self->branch.name, .commit = commit, .version = edition->version };
    g_autofree char *notes =
        draft && *draft->body ? g_strdup(draft->body) : mb_release_notes(self->project, query, error);
    return notes ? mb_edition_describe(edition, notes) : NULL;
}

static bool add_assets(MbProject *project, const MbForgeRelease *release, const GPtrArray *assets, bool *has_acted,
                       GError **error)
{
    for (guint i = 0; i < assets->len; i++) {
        const MbAsset *asset = assets->pdata[i];
        bool has = false;
        if (release && !mb_forge_has_asset(project->forge, release, asset, &has, error))
            return false;
        if (has)
            continue;
        *has_acted = true;
        mb_log(MB_LOG_INFO, "%s %s.", project->dry_run ? "Would upload" : "Uploading", asset->name);
        if (!project->dry_run && !mb_forge_upload_asset(project->forge, release, asset, error))
            return false;
    }
    return true;
}

bool mb_publish_on_forge(MbPublishing *self, MbOid commit, const GPtrArray *assets, bool *has_acted, GError **error)
{
    MbProject *project = self->project;
    MbPublishReport *report = self->report;
    const char *tag = report->edition->tag;
    g_autoptr(MbForgeRelease) release = NULL;
    if (!mb_forge_find_release(project->forge, tag, !project->dry_run, &release, error))
        return false;
    bool is_out = release && !release->is_draft;
    *has_acted = !is_out;
    report->url = is_out ? g_strdup(release->url) : NULL;
    if (project->dry_run)
        return add_assets(project, release, assets, has_acted, error);

    g_autofree char *body = is_out ? g_strdup("") : write_body(self, commit, release, error);
    const MbPublication how = { body, !mb_version_is_final(report->edition->version), report->is_latest };
    if (!body ||
        (!release &&
         !(release = mb_forge_draft_release(project->forge, tag, commit, body, how.is_prerelease, error))) ||
        !add_assets(project, release, assets, has_acted, error) ||
        (release->is_draft && !mb_forge_publish_release(project->forge, release, how, error)))
        return false;
    g_free(report->url);
    report->url = g_strdup(release->url);
    const MbRef *newest = mb_tag_style_find_highest(&self->style, (MbNumber){ 0 });
    return how.is_latest || how.is_prerelease || !newest ||
           mb_forge_keep_latest(project->forge, tag, newest->name, error);
}
