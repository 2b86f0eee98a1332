/* Keeps an App's tokens by repository or by owner, in memory and while they last. Any thread may call. */
#pragma once

#include "bot/forge/github_app.h"

typedef struct MbGrants MbGrants;

MbGrants *mb_grants_new(void);
void mb_grants_free(MbGrants *grants);

/* Copies the grant for @name, if there is one with time enough left for a job. */
bool mb_grants_find(MbGrants *grants, const char *name, MbGrant *grant);

/* Keeps a copy. */
void mb_grants_keep(MbGrants *grants, const char *name, const MbGrant *grant);
void mb_grants_drop(MbGrants *grants, const char *name);

/* Sleeps until work that can wait may ask the forge for another token. */
void mb_grants_await_turn(MbGrants *grants);
