/* Checks the configuration that is in force, and one that is being edited in the work tree. */
#include "bot/git/tree.h"
#include "bot/jobs/doctor/private.h"
#include "bot/jobs/init.h"
#include "bot/jobs/survey.h"
#include "bot/sys/files.h"

/* A checkout may have turned the line ends into CRLF. */
static GString *without_returns(GBytes *text)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(text, &size);
    GString *plain = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != '\r')
            g_string_append_c(plain, bytes[i]);
    return plain;
}

static bool is_committed(const MbProject *project, const char *name, GBytes *text)
{
    MbOid tip = MB_NO_OID;
    MbEntry entry = { 0 };
    if (!project || !project->default_branch ||
        !mb_repo_branch_tip(project->repo, project->default_branch, &tip, NULL) || !mb_oid_is_set(tip) ||
        !mb_tree_find(project->repo, tip, name, &entry, NULL) || !mb_entry_is_file(entry))
        return false;
    g_autoptr(GBytes) committed = mb_blob_read(project->repo, entry.id, MB_CONFIG_SIZE_LIMIT, NULL);
    if (!committed)
        return false;
    g_autoptr(GString) ours = without_returns(text);
    g_autoptr(GString) theirs = without_returns(committed);
    return g_string_equal(ours, theirs);
}

static void check_draft(const MbProject *project, const char *work_tree, GPtrArray *findings)
{
    const char *name = mb_init_find_config(work_tree);
    if (!name)
        return;
    g_autoptr(GError) fault = NULL;
    g_autofree char *path = g_build_filename(work_tree, name, NULL);
    g_autoptr(GBytes) text = mb_files_read(path, MB_CONFIG_SIZE_LIMIT, &fault);
    if (text && is_committed(project, name, text))
        return;
    g_autoptr(MbConfig) config = text ? mb_config_parse(name, text, &fault) : NULL;
    g_autoptr(MbChain) chain =
        config && project ? mb_survey_chain(project->repo, config, project->default_branch, &fault) : NULL;
    if (fault) {
        mb_checkup_add(findings, MB_HEALTH_FAULT, "configuration", "in the work tree: %s", fault->message);
    } else if (chain) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "configuration",
                       "%s in the work tree is valid, but is not what the default branch has", name);
        mb_checkup_advise(findings, "commit and push it there; to try it first, give --config %s", name);
    } else {
        mb_checkup_add(findings, MB_HEALTH_OK, "configuration", "%s in the work tree is valid", name);
    }
}

void mb_doctor_check_config(MbProject *project, MbLocalFiles local, GPtrArray *findings)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(MbConfig) config = NULL;
    if (local.config_file)
        config = mb_project_read_config_file(local.config_file, &fault);
    else if (project && mb_project_read_config(project, &fault))
        config = g_steal_pointer(&project->config);

    if (fault)
        mb_checkup_add_error(findings, "configuration", fault);
    else if (!config)
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "configuration", "the default branch could not be read");
    else if (config->file)
        mb_checkup_add(findings, MB_HEALTH_OK, "configuration", "%s is valid", config->file);
    else
        mb_checkup_add(findings, MB_HEALTH_OK, "configuration", "the default branch has none, so the defaults hold");
    if (local.work_tree && !local.config_file)
        check_draft(project, local.work_tree, findings);

    if (project && !config)
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "chain",
                       "what follows goes by the defaults, and may change once the configuration is mended");
    if (project)
        project->config = config ? g_steal_pointer(&config) : mb_config_new_default();
}
