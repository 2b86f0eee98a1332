/* What a command is, and what it is given. A new command is a file here and a row in main.c. */
#pragma once

#include <jansson.h>

#include "bot/jobs/project.h"

typedef enum {
    MB_EXIT_DONE = 0,
    MB_EXIT_NEEDS_PERSON = 1,
    MB_EXIT_USAGE = 2,
    MB_EXIT_FAILED = 3,
} MbExit;

typedef struct {
    char *directory;
    char *repo;
    char *config_file;
    gboolean dry_run;
    gboolean json;
    GStrv arguments; /* after the command's name; never NULL */
    json_t *output;  /* the one object that --json prints; commands add their keys */
} MbInvocation;

typedef struct {
    const char *name;      /* one word, or two with a space between */
    const char *arguments; /* as the usage line shows them */
    guint least_arguments;
    guint most_arguments;
    const char *summary;
    const char *examples;
    const GOptionEntry *options;
    /* If it sets *error, that decides the exit code. */
    MbExit (*run)(MbInvocation *invocation, GError **error);
} MbCommand;

extern const MbCommand mb_command_forward;
extern const MbCommand mb_command_replay;
extern const MbCommand mb_command_block;
extern const MbCommand mb_command_unblock;
extern const MbCommand mb_command_sweep;
extern const MbCommand mb_command_serve;
extern const MbCommand mb_command_jobs;
extern const MbCommand mb_command_store_copy;
extern const MbCommand mb_command_match;
extern const MbCommand mb_command_revert;
extern const MbCommand mb_command_diagnose;
extern const MbCommand mb_command_cut;
extern const MbCommand mb_command_notes;
extern const MbCommand mb_command_publish;
extern const MbCommand mb_command_status;
extern const MbCommand mb_command_where;
extern const MbCommand mb_command_init;
extern const MbCommand mb_command_doctor;

/* Opens the repository that the options and the environment name. */
MbProject *mb_invocation_open_project(const MbInvocation *invocation, GError **error);

/* Fills in only the address of that repository, or the repository itself if it has no remote. */
bool mb_invocation_find_url(const MbInvocation *invocation, const char *site, MbPlace *place, GError **error);

/* Returns the root of its work tree; NULL for --repo and for a bare repository. */
char *mb_invocation_find_work_tree(const MbInvocation *invocation);

/* Its kind of forge, which takes no token to tell; MB_FORGE_NONE where there is none to be found. */
MbForgeKind mb_invocation_find_forge_kind(const MbInvocation *invocation);
