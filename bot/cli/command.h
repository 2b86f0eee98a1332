/* What a command is, and what it is given. A new command is a file here and a row in MB_COMMANDS. */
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
    GStrv arguments;    /* after the command's name; never NULL */
    json_t *output;     /* the one object that --json prints; commands add their keys */
    MbProject *project; /* once it has been opened */
} MbInvocation;

typedef struct {
    const char *name;      /* one word, or two with a space between */
    const char *arguments; /* as the usage line shows them */
    guint least_arguments;
    guint most_arguments;
    const char *summary;
    const char *examples;
    const GOptionEntry *options;
    bool changes_branches; /* so a dry run ends by saying that it has not */
    /* If it sets *error, that decides the exit code. */
    MbExit (*run)(MbInvocation *invocation, GError **error);
} MbCommand;

/* Each NAME stands for mb_command_NAME. The help lists them in this order. */
#define MB_COMMANDS(ROW)                                                                                               \
    ROW(forward)                                                                                                       \
    ROW(status)                                                                                                        \
    ROW(where)                                                                                                         \
    ROW(replay)                                                                                                        \
    ROW(block)                                                                                                         \
    ROW(unblock)                                                                                                       \
    ROW(sweep)                                                                                                         \
    ROW(revert)                                                                                                        \
    ROW(diagnose)                                                                                                      \
    ROW(cut)                                                                                                           \
    ROW(notes)                                                                                                         \
    ROW(publish)                                                                                                       \
    ROW(serve)                                                                                                         \
    ROW(jobs)                                                                                                          \
    ROW(store_copy)                                                                                                    \
    ROW(match)                                                                                                         \
    ROW(init)                                                                                                          \
    ROW(doctor)

#define MB_DECLARE_COMMAND(name) extern const MbCommand mb_command_##name;
MB_COMMANDS(MB_DECLARE_COMMAND)

/* Opens the repository that the options and the environment name, and lends it until the command ends. */
MbProject *mb_invocation_open_project(MbInvocation *invocation, GError **error);

/* Opens the project as a dry run does, so that nothing can be written, and waits for no rate limit. */
MbProject *mb_invocation_open_to_read(MbInvocation *invocation, GError **error);

/* Fills in only the address of that repository, or the repository itself if it has no remote. */
bool mb_invocation_find_url(const MbInvocation *invocation, const char *site, MbPlace *place, GError **error);

/* Returns the root of its work tree; NULL for --repo and for a bare repository. */
char *mb_invocation_find_work_tree(const MbInvocation *invocation);

/* Its kind of forge, which takes no token to tell; MB_FORGE_NONE where there is none to be found. */
MbForgeKind mb_invocation_find_forge_kind(const MbInvocation *invocation);
