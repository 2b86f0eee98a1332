/* Publishes a branch's next release: checks, the release commit, the tag, the forge's release and the forward. */
#pragma once

#include "bot/jobs/project.h"
#include "bot/jobs/result.h"
#include "rules/release/publish.h"

typedef struct {
    const char *branch;
    const char *version; /* or NULL */
    const char *key;     /* as bot/sys/sign.h names one; or NULL */
    GStrv assets;        /* paths; or NULL */
    bool force;
} MbPublishOptions;

typedef struct {
    const char *check; /* "merged", "ci", "blockers" or "pins" */
    char *cause;
    char *remedy;
} MbRefusal;

typedef struct {
    MbResult *result;    /* of the release itself: a conflict if it is refused */
    GPtrArray *forwards; /* an MbResult for each hop */
    GPtrArray *refusals; /* MbRefusals, the overridden ones too */
    MbEdition *edition;  /* NULL if it never got as far as a version */
    MbOid commit;        /* the tagged one, once there is one */
    char *url;           /* of the forge's release; or NULL */
    bool is_latest;
} MbPublishReport;

void mb_publish_report_clear(MbPublishReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbPublishReport, mb_publish_report_clear)

/* Takes the release as far as it can go now; the next run goes on from there. Fills in @report, on failure too. */
bool mb_publish(MbProject *project, MbPublishOptions options, MbPublishReport *report, GError **error);
