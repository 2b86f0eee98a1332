/* Reads a CODEOWNERS file, and says whose approval a path needs. */
#pragma once

#include <glib.h>

typedef enum {
    MB_OWNERS_GITHUB, /* patterns as in .gitignore; the last line that matches decides */
    MB_OWNERS_GITEA,  /* regular expressions; every line that matches counts */
} MbOwnersDialect;

typedef struct MbOwners MbOwners;

#define MB_OWNERS_SIZE_LIMIT (3 * 1024 * 1024)

/* Lends the paths at which the forge looks for the file, in its order. They end in NULL. */
const char *const *mb_owners_get_places(MbOwnersDialect dialect);

/* Skips the lines that the forge skips. */
MbOwners *mb_owners_parse(const char *text, MbOwnersDialect dialect);
void mb_owners_free(MbOwners *owners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbOwners, mb_owners_free)

typedef struct {
    GStrv owners; /* "@user", "@org/team" or a mail address; the approval of any one is enough */
    char *path;   /* the first that needs it */
} MbOwnerNeed;

/* Returns an MbOwnerNeed for each distinct set of owners that @paths, which are strings, call for. */
GPtrArray *mb_owners_find(const MbOwners *owners, const GPtrArray *paths);
