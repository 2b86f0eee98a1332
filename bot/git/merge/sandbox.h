/* A throwaway repository that borrows a real one's objects, and none of its settings, hooks, refs or attributes.
 * Its work tree holds only .gitattributes files of the target. Nothing is put on disk until it is needed. */
#pragma once

#include "bot/git/repo.h"
#include "bot/sys/process.h"

typedef struct MbSandbox MbSandbox;

/* Borrows @repo. */
MbSandbox *mb_sandbox_new(MbRepo *repo, MbOid target);
void mb_sandbox_free(MbSandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbSandbox, mb_sandbox_free)

/* Lends a handle that reads the real repository's objects too, and keeps those that it writes to itself. */
MbRepo *mb_sandbox_get_repo(MbSandbox *sandbox, GError **error);

typedef enum {
    MB_DRIVER_TEXT, /* also for a custom driver, which is never run */
    MB_DRIVER_UNION,
    MB_DRIVER_BINARY,
} MbDriver;

/* Stores how the target's attributes have @path merged. From then on, git finds the same attributes for it here. */
bool mb_sandbox_find_driver(MbSandbox *sandbox, const char *path, MbDriver *driver, GError **error);

/* Runs git here with @arguments, which end in NULL. Fails as mb_process_run does. */
bool mb_sandbox_run_git(MbSandbox *sandbox, const char *const *arguments, MbProcess *process, GError **error);
