/* A forge's releases and their assets. The calls keep the promises of forge.h. */
#pragma once

#include "bot/forge/forge.h"

typedef struct {
    int64_t id;
    char *tag;
    char *url;  /* for people; a draft's does not last */
    char *body; /* never NULL */
    bool is_draft;
    bool is_prerelease;
} MbForgeRelease;

void mb_forge_release_free(MbForgeRelease *release);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbForgeRelease, mb_forge_release_free)

/* Stores the release of @tag: the published one, else the oldest draft, else NULL. With @tidies, deletes the copies of
 * it that a repeated write has left. */
bool mb_forge_find_release(MbForge *forge, const char *tag, bool tidies, MbForgeRelease **release, GError **error);

/* Returns a new draft for @tag, which must be on @commit already, or the release that another run made meanwhile. */
MbForgeRelease *mb_forge_draft_release(MbForge *forge, const char *tag, MbOid commit, const char *body,
                                       bool is_prerelease, GError **error);

typedef struct {
    const char *body;
    bool is_prerelease;
    bool is_latest; /* Gitea ignores it: see mb_forge_keep_latest */
} MbPublication;

/* Publishes a draft, and brings @release up to date. */
bool mb_forge_publish_release(MbForge *forge, MbForgeRelease *release, MbPublication how, GError **error);

/* Gitea calls "latest" the release that was last a draft. If that is the one of @tag, this gives the title back to
 * that of @newest, by making it a draft for a moment. It does nothing on GitHub. */
bool mb_forge_keep_latest(MbForge *forge, const char *tag, const char *newest, GError **error);

typedef struct {
    char *name;
    GBytes *content;
} MbAsset;

/* Stores whether the release has that very file, as far as the forge tells: by its digest, or else by its size. One
 * that differs fails with MB_ERROR_CONFIG once the release is published. */
bool mb_forge_has_asset(MbForge *forge, const MbForgeRelease *release, const MbAsset *asset, bool *has, GError **error);

/* Uploads it, in place of any other of its name. */
bool mb_forge_upload_asset(MbForge *forge, const MbForgeRelease *release, const MbAsset *asset, GError **error);
