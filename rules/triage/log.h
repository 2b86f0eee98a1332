/* Reads the log of a CI job as it streams by, in bounded memory, and keeps what a diagnosis needs. */
#pragma once

#include "rules/versions/scheme.h"

typedef struct MbRunLog MbRunLog;

/* The name and the version are valid in the scheme. A Python name is normalised. */
typedef struct {
    MbScheme scheme;
    char *name;
    char *version;
    bool is_local; /* built from a directory or an address, as the project itself is */
} MbInstalled;

/* @infrastructure holds more MbPatterns that mark a line as a fault of the infrastructure, or is NULL. */
MbRunLog *mb_run_log_new(GPtrArray *infrastructure);
void mb_run_log_free(MbRunLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRunLog, mb_run_log_free)

/* Takes the next bytes, in pieces of any size. A job's annotations may be fed like its log, each ending a line. */
void mb_run_log_feed(MbRunLog *log, const char *bytes, size_t length);

/* Ends the log: call it once, after the last piece and before anything reads @log. */
void mb_run_log_finish(MbRunLog *log);

/* Returns the finished log of a whole @text. */
MbRunLog *mb_run_log_parse(const char *text, GPtrArray *infrastructure);

/* Lends the MbInstalleds as the job left them, by scheme and name. A quiet installer names none. */
const GPtrArray *mb_run_log_get_installed(const MbRunLog *log);

/* Lends 16 hex digits that two logs share if they fail in the same way, whatever their paths, times and addresses; or
 * NULL if the log shows no failure that could be compared. */
const char *mb_run_log_get_signature(const MbRunLog *log);
