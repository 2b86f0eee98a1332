/* Which branches the message of a merge commit names. */
#pragma once

#include "rules/objects.h"

typedef struct {
    char *source;   /* NULL if the message names none; it may be any branch, a feature branch too */
    char *target;   /* NULL if the message does not say */
    bool automatic; /* written by a bot that merges forward, mergebot included */
} MbMergeNames;

/* Knows the words of git, GitHub, GitLab, Gitea, Bitbucket and the usual bots, and mergebot's trailer. The name of a
 * remote or of a fork's owner is dropped. */
MbMergeNames mb_merge_names_read(const char *message);

void mb_merge_names_clear(MbMergeNames *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbMergeNames, mb_merge_names_clear)
