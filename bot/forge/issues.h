/* What is open in a repository's tracker. */
#pragma once

#include "bot/forge/forge.h"

typedef struct {
    int64_t number;
    char *title;
    const char *label; /* the first of the wanted ones that it has; lent */
} MbLabelled;

/* Returns an MbLabelled for each open issue, and then each open pull request, that has one of @labels in any case. */
GPtrArray *mb_forge_list_labelled(MbForge *forge, const GPtrArray *labels, GError **error);
