/* Keeps an App's tokens by repository, in memory and up to a fixed number. Any thread may call. */
#pragma once

#include "bot/forge/github_app.h"

typedef struct MbGrants MbGrants;

MbGrants *mb_grants_new(void);
void mb_grants_free(MbGrants *grants);

/* Copies the grant for the repository @name, if there is one with time enough left for a job. */
bool mb_grants_find(MbGrants *grants, const char *name, MbGrant *grant);

/* Keeps a copy. When there is no room, the grant that ends first goes. */
void mb_grants_keep(MbGrants *grants, const char *name, const MbGrant *grant);
void mb_grants_drop(MbGrants *grants, const char *name);
