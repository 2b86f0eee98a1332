/* A Python requirement: `name[extras]>=1,<2 ; marker`, or `name @ url`. */
#pragma once

#include "rules/error.h"

typedef struct {
    char *name;       /* normalised */
    GStrv extras;     /* as written */
    GStrv specifiers; /* without spaces, in their order */
    char *marker;     /* respelled with double quotes and single spaces; or NULL */
    char *url;        /* or NULL */
    /* The bytes of the text that hold the specifiers, inside any parentheses. With none, the empty place after the name
     * and the extras. */
    size_t range_start;
    size_t range_end;
} MbRequirement;

/* Comments and pip's options are errors: strip them first. Fails with MB_ERROR_CONFIG. */
MbRequirement *mb_requirement_parse(const char *text, GError **error);
void mb_requirement_free(MbRequirement *requirement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRequirement, mb_requirement_free)

/* Lower case, with each run of `-_.` as one `-`. */
char *mb_python_name_normalize(const char *name);
