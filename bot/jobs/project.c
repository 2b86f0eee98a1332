/* Opens a repository for a job. */
#include "bot/jobs/project.h"

#include "bot/git/budget.h"
#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/sys/environment.h"
#include "bot/sys/files.h"
#include "rules/location.h"

const char *const mb_project_config_paths[] = {
    ".github/mergebot.yml", ".gitea/mergebot.yml", "mergebot.yml", ".github/mergebot.yaml",
    ".gitea/mergebot.yaml", "mergebot.yaml",       NULL,
};

/* Named after the address, for people; the hash tells apart what the name does not. */
static char *cache_directory(const char *url)
{
    g_autofree char *address = mb_location_without_secret(url);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, address, -1);
    g_autofree char *name = g_path_get_basename(address);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');

    g_autofree char *root = mb_cache_root();
    return g_strdup_printf("%s/%.40s-%.20s", root, name, hash);
}

static bool connect_to(MbProject *project, MbPlace *place, GError **error)
{
    if (place->in_place) {
        project->remote = mb_remote_new_in_place(g_steal_pointer(&place->in_place));
        return true;
    }
    if (!mb_budget_read(&project->mirror_budget, error) ||
        (place->site && !mb_forge_kind_find(place->site, &place->kind, error)))
        return false;
    g_autofree char *directory = cache_directory(place->url);
    g_autofree char *mirror = g_build_filename(directory, MB_MIRROR_NAME, NULL);
    project->remote = mb_remote_new_mirrored(place->url, place->token, mirror, error);
    project->mirror_home = project->remote ? g_strdup(directory) : NULL;
    project->remote_name = g_strdup(place->remote_name);
    if (project->remote && place->site) {
        g_autofree char *answers = g_build_filename(directory, "forge", NULL);
        project->cache = mb_cache_new(answers);
        project->forge = mb_forge_new(place->kind, place->site, place->name, place->token, project->cache);
        if (place->installation)
            mb_forge_set_installation(project->forge, place->installation);
    }
    return project->remote != NULL;
}

MbConfig *mb_project_read_config_file(const char *path, GError **error)
{
    g_autoptr(GBytes) text = mb_files_read(path, MB_CONFIG_SIZE_LIMIT, error);
    return text ? mb_config_parse(path, text, error) : NULL;
}

bool mb_project_find_config(MbRepo *repo, MbOid treeish, const char **path, MbEntry *entry, GError **error)
{
    *entry = (MbEntry){ 0 };
    for (size_t i = 0; entry->mode == MB_MODE_ABSENT && mb_project_config_paths[i]; i++) {
        *path = mb_project_config_paths[i];
        if (!mb_tree_find(repo, treeish, *path, entry, error))
            return false;
    }
    return true;
}

bool mb_project_read_config(MbProject *project, GError **error)
{
    const char *branch = project->default_branch;
    MbOid tip = MB_NO_OID;
    const char *path = NULL;
    MbEntry entry = { 0 };
    if ((branch && !mb_repo_branch_tip(project->repo, branch, &tip, error)) ||
        (mb_oid_is_set(tip) && !mb_project_find_config(project->repo, tip, &path, &entry, error)))
        return false;
    if (entry.mode == MB_MODE_ABSENT) {
        project->config = mb_config_new_default();
        return true;
    }
    if (!mb_entry_is_file(entry))
        return mb_fail(error, MB_ERROR_CONFIG, "%s on '%s' is not a plain file; commit the settings themselves there",
                       path, branch);
    g_autoptr(GBytes) text = mb_blob_read(project->repo, entry.id, MB_CONFIG_SIZE_LIMIT, error);
    if (!text)
        g_prefix_error(error, "%s: ", path);
    return text && (project->config = mb_config_parse(path, text, error));
}

MbProject *mb_project_fetch(MbPlace *place, GError **error)
{
    g_autoptr(MbProject) project = g_new0(MbProject, 1);
    if (!connect_to(project, place, error) || !mb_remote_fetch(project->remote, error))
        return NULL;
    project->repo = mb_remote_get_repo(project->remote);
    project->default_branch = mb_remote_default_branch(project->remote);
    return g_steal_pointer(&project);
}

MbProject *mb_project_open(MbPlace *place, const char *config_file, bool dry_run, GError **error)
{
    g_autoptr(MbConfig) config = config_file ? mb_project_read_config_file(config_file, error) : NULL;
    g_autoptr(MbProject) project = config || !config_file ? mb_project_fetch(place, error) : NULL;
    if (!project)
        return NULL;
    project->dry_run = dry_run;
    project->config = g_steal_pointer(&config);
    if ((dry_run && !mb_repo_use_scratch(project->repo, error)) ||
        (!project->config && !mb_project_read_config(project, error)))
        return NULL;
    return g_steal_pointer(&project);
}

void mb_project_free(MbProject *project)
{
    if (!project)
        return;
    mb_config_free(project->config);
    mb_forge_free(project->forge);
    mb_cache_free(project->cache);
    if (project->mirror_home)
        mb_budget_charge(project->mirror_home, project->mirror_budget);
    mb_remote_free(project->remote);
    g_free(project->mirror_home);
    g_free(project->remote_name);
    g_free(project->default_branch);
    g_free(project);
}

static const char *author_name(void)
{
    return mb_environment_get("MERGEBOT_GIT_NAME", "mergebot");
}

static const char *author_email(void)
{
    return mb_environment_get("MERGEBOT_GIT_EMAIL", "mergebot@noreply.invalid");
}

char *mb_project_describe_author(void)
{
    return g_strdup_printf("%s <%s>", author_name(), author_email());
}

bool mb_project_commit(MbProject *project, MbOid tree, const MbOid parents[2], const char *message, MbOid *id,
                       GError **error)
{
    g_autofree char *name = g_strdup(author_name());
    g_autofree char *email = g_strdup(author_email());
    const MbPerson bot = { name, email, g_get_real_time() / G_USEC_PER_SEC };
    return mb_commit_write(project->repo, tree, parents, &bot, message, id, error);
}

bool mb_project_push(MbProject *project, const char *branch, MbOid expected, MbOid wanted, MbPush *push, GError **error)
{
    if (!project->dry_run)
        return mb_remote_push(project->remote, branch, expected, wanted, push, error);
    mb_remote_foresee_push(project->remote, branch, push);
    return true;
}

bool mb_project_read_tip(MbProject *project, const char *branch, MbOid *tip, GError **error)
{
    return mb_repo_branch_tip(project->repo, branch, tip, error) &&
           (mb_oid_is_set(*tip) || mb_fail(error, MB_ERROR_GIT, "branch '%s' has just been deleted", branch));
}

bool mb_project_fetch_pull(MbProject *project, const MbPull *pull, GError **error)
{
    g_autofree char *ref = g_strdup_printf("refs/pull/%" G_GINT64_FORMAT "/head", pull->number);
    return mb_remote_fetch_commit(project->remote, ref, pull->head_commit, error);
}
