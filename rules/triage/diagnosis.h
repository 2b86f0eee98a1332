/* Says why a CI job failed, from its log. It never guesses: what the evidence does not settle is unknown. */
#pragma once

#include "rules/triage/log.h"

/* A release that was uploaded after the last green run began and before the red one ended. */
typedef struct {
    MbScheme scheme;
    const char *name;     /* as mb_diagnosis_list_lookups gave it */
    const char *previous; /* the newest version on offer before the green run, or NULL */
    const char *version;
} MbUpload;

/* All are borrowed, and all but @red may be left out. */
typedef struct {
    const MbRunLog *red;
    const MbRunLog *green; /* the same job's last good run */
    const MbRunLog *base;  /* the same job's failed run on the base branch */
    const MbUpload *uploads;
    size_t upload_count;
} MbDiagnosisFacts;

/* Where several hold, the first. */
typedef enum {
    MB_VERDICT_INFRASTRUCTURE,
    MB_VERDICT_BASE_FAILS,
    MB_VERDICT_DRIVER,
    MB_VERDICT_DEPENDENCY,
    MB_VERDICT_UNKNOWN,
} MbVerdict;

/* A package whose version differs between the green run and the red one. */
typedef struct {
    MbScheme scheme;
    char *name;
    char *old_version; /* NULL only for an upload with no release before it */
    char *new_version;
    bool is_from_uploads; /* the logs do not show it: a registry's upload times do */
    char *why;            /* of a suspect: what ties it to the failure, as a phrase; else NULL */
} MbMove;

/* Its texts are single lines of valid UTF-8, but quote the log: escape them for the place where they are shown. */
typedef struct {
    MbVerdict verdict;
    char *reason;        /* a sentence */
    GPtrArray *evidence; /* a few lines of the red log */
    char *signature;     /* the red log's, or NULL */
    GPtrArray *moves;    /* every MbMove, whatever the verdict */
    GPtrArray *suspects; /* those of @moves that the failure points at, likeliest first; also if the base fails */
    char *block;         /* the value of an MB_PIN_BLOCK rule for the first suspect, if it stands out; else NULL */
    char *driver;        /* with MB_VERDICT_DRIVER, the value of an MB_PIN_CUDA_DRIVER rule, if there is one */
} MbDiagnosis;

MbDiagnosis *mb_diagnose(const MbDiagnosisFacts *facts);
void mb_diagnosis_free(MbDiagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbDiagnosis, mb_diagnosis_free)

/* A package, by a name that is valid in its scheme. */
typedef struct {
    MbScheme scheme;
    char *name;
} MbLookup;

/* Returns at most five MbLookups: the packages that the failure in @red points at and whose versions the logs do not
 * both show. Their uploads between the two runs are worth asking a registry for. @green may be NULL. */
GPtrArray *mb_diagnosis_list_lookups(const MbRunLog *red, const MbRunLog *green);

/* Lends `infrastructure`, `base-fails`, `dependency`, `driver` or `unknown`. */
const char *mb_verdict_get_name(MbVerdict verdict);
