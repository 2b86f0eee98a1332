/* Finds and reads the manifests and lock files of trees, remembering them by id from one branch to the next. */
#pragma once

#include "bot/git/repo.h"
#include "rules/config.h"
#include "rules/manifests/manifest.h"

#define MB_CONSTRAINTS_FILE "constraints.txt"

typedef struct {
    char *path;
    MbEntry entry;
    const char *read_as;     /* the path to give to rules/manifests: a constraints file may have any name */
    char *text;              /* NULL if it is binary or too large */
    GPtrArray *dependencies; /* of MbDependency; empty for a lock file, or where there is a fault */
    char *fault;             /* why it could not be read, or NULL */
    const char *refresh;     /* for a lock file, the command that refreshes it; else NULL */
} MbManifest;

typedef struct {
    MbRepo *repo;
    const MbConfig *config;
    GHashTable *trees; /* the rest is private */
    GHashTable *files;
    GHashTable *exclusions;
} MbManifests;

/* Borrows both. */
MbManifests *mb_manifests_new(MbRepo *repo, const MbConfig *config);
void mb_manifests_free(MbManifests *manifests);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbManifests, mb_manifests_free)

/* Returns an array that borrows the MbManifests of @treeish, less those of compat.ignore, in the tree's order. */
GPtrArray *mb_manifests_list(MbManifests *manifests, MbOid treeish, GError **error);

/* Lends the file @entry, read as the manifest at @path. */
const MbManifest *mb_manifests_get(MbManifests *manifests, const char *path, MbEntry entry, GError **error);

/* Lends the `read_as` of the file at @path; NULL if it is ignored, or neither a manifest nor a lock file. */
const char *mb_manifests_read_as(const MbConfig *config, const char *path);

/* As mb_ban_exclude, remembered: the same range stands in many files of many branches. */
char *mb_manifests_exclude(MbManifests *manifests, const MbBan *ban, const MbDependency *dependency, GError **error);
