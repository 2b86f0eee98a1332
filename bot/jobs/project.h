/* One repository, opened for a job: its branches as just fetched, its forge and its settings. */
#pragma once

#include "bot/forge/forge.h"
#include "bot/forge/place.h"
#include "bot/git/remote.h"
#include "rules/config.h"

typedef struct {
    MbRemote *remote;
    MbRepo *repo;         /* lent by the remote */
    char *remote_name;    /* NULL in place */
    MbForge *forge;       /* NULL for plain git */
    MbCache *cache;       /* NULL for plain git */
    char *default_branch; /* may be NULL */
    MbConfig *config;
    bool dry_run;      /* nothing may be written, but for objects: those go to a scratch directory */
    char *mirror_home; /* the directory that counts against mirror_budget; NULL without a mirror */
    int64_t mirror_budget;
} MbProject;

/* Fetches the repository and reads its settings: from @config_file if given, else from the default branch.
 * Takes over place->in_place. */
MbProject *mb_project_open(MbPlace *place, const char *config_file, bool dry_run, GError **error);
void mb_project_free(MbProject *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbProject, mb_project_free)

/* The two halves of that, for a caller that has to go on where the settings are broken (MB_ERROR_CONFIG). */
MbProject *mb_project_fetch(MbPlace *place, GError **error);
bool mb_project_read_config(MbProject *project, GError **error);

/* Reads the settings from a local file. */
MbConfig *mb_project_read_config_file(const char *path, GError **error);

/* Where a repository may keep its configuration, up to a NULL. The first that exists counts. */
extern const char *const mb_project_config_paths[];

/* Stores the configuration file that a tree has; its mode is MB_MODE_ABSENT if there is none. */
bool mb_project_find_config(MbRepo *repo, MbOid treeish, const char **path, MbEntry *entry, GError **error);

/* Stores the tip of a branch that the job has seen before. Fails if it is gone. */
bool mb_project_read_tip(MbProject *project, const char *branch, MbOid *tip, GError **error);

/* Makes sure that the repository has the pull request's head commit. */
bool mb_project_fetch_pull(MbProject *project, const MbPull *pull, GError **error);

/* Returns "Name <address>" of the bot, as its commits have them. */
char *mb_project_describe_author(void);

/* Writes a commit under the bot's name. */
bool mb_project_commit(MbProject *project, MbOid tree, const MbOid parents[2], const char *message, MbOid *id,
                       GError **error);

/* As mb_remote_push. A dry run only foresees what it can. */
bool mb_project_push(MbProject *project, const char *branch, MbOid expected, MbOid wanted, MbPush *push,
                     GError **error);
