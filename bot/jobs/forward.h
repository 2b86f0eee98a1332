/* Merges a branch down the chain, hop by hop. */
#pragma once

#include "bot/jobs/project.h"
#include "bot/jobs/result.h"
#include "bot/jobs/survey.h"

typedef struct {
    bool allow_newer; /* forward a source although a newer branch seems to have been merged into it */
    void (*on_result)(const MbResult *result, void *data); /* called after each hop; may be NULL */
    void *data;
} MbForwardOptions;

/* Takes the hops of @route up to the first that does not land. Returns an MbResult for each: an error is a result
 * too. Safe to repeat. */
GPtrArray *mb_forward(MbProject *project, const MbRoute *route, MbForwardOptions options);

/* Takes one hop. */
MbResult *mb_forward_hop(MbProject *project, const MbHop *hop);

/* Stores whether the hop has a head branch: an earlier run has begun it, or has something left to finish. */
bool mb_forward_is_under_way(MbRepo *repo, const MbHop *hop, bool *is_under_way, GError **error);

/* Stores whether the hop has landed and its head is still there. mb_forward_hop then lands nothing, and clears up.
 * Makes no call to the forge. */
bool mb_forward_is_unfinished(MbProject *project, const MbHop *hop, bool *is_found, GError **error);
