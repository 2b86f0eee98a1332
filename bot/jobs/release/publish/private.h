/* What the steps of publishing share. */
#pragma once

#include "bot/jobs/deliver/proposal.h"
#include "bot/jobs/release/publish.h"
#include "bot/jobs/survey.h"

/* One look at the branch. */
typedef struct {
    MbProject *project;
    MbPublishOptions options;
    MbPublishReport *report;
    MbTip branch;
    GPtrArray *tags; /* MbRefs */
    MbTagStyle style;
    MbChain *chain;
    char *head; /* the usual name of the release commit's `mergebot/…` branch */
} MbPublishing;

typedef enum {
    MB_PROGRESS_NONE,      /* the release commit has yet to land */
    MB_PROGRESS_COMMITTED, /* the tag is missing */
    MB_PROGRESS_UNCHECKED, /* people have made the tag, and the forge's release is not out */
    MB_PROGRESS_TAGGED,
} MbProgress;

/* progress.c: finds which release this run is about and how far it has got. Stores that in the report's edition, and
 * in *commit the commit that is, or is to be, tagged. */
bool mb_publish_find_progress(MbPublishing *self, MbProgress *progress, MbOid *commit, GError **error);

/* progress.c: returns the edition on the `mergebot/…` branch of the release commit, or NULL. */
MbEdition *mb_publish_read_head(const MbPublishing *self, const char *head);

/* progress.c: stores where the branch flows; NULL, and in *why the reason, if it is not to be forwarded. */
MbRoute *mb_publish_find_route(const MbPublishing *self, const char *branch, char **why);

/* checks.c: replaces the report's refusals with all that speaks against releasing @commit. */
bool mb_publish_check(MbPublishing *self, MbOid commit, GError **error);

/* commit.c: stores whether the commit that landed as @commit adds only the version and the changelog to its parent. */
bool mb_publish_is_bare(MbPublishing *self, const MbCommit *commit, bool *is_bare, GError **error);

/* commit.c: delivers the version and the changelog, and sets the report's result: up to date if the tip has both. */
bool mb_publish_deliver(MbPublishing *self, GError **error);

/* commit.c: clears away the pull request and the branch of a release commit that has landed. */
bool mb_publish_tidy(MbPublishing *self, GError **error);

/* forge.c: returns the MbAssets at @paths, which may be NULL. Fails with MB_ERROR_CONFIG. */
GPtrArray *mb_publish_open_assets(GStrv paths, GError **error);

/* forge.c: sees to the forge's release of the tag on @commit, and stores whether anything was missing. */
bool mb_publish_on_forge(MbPublishing *self, MbOid commit, const GPtrArray *assets, bool *has_acted, GError **error);
