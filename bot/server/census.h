/* A summary of how all the repositories stand, for the metrics and for the order of the status page. */
#pragma once

#include "bot/server/standing.h"
#include "bot/store/store.h"

/* Both from the most urgent to the least. */
typedef enum {
    MB_HOP_FAILED,
    MB_HOP_CONFLICT,
    MB_HOP_PROPOSED,
    MB_HOP_WAITING,
    MB_HOP_BACKLOG,
    MB_HOP_UP_TO_DATE,
} MbHopStatus;

typedef enum {
    MB_REPO_BROKEN,
    MB_REPO_NEEDS_PERSON,
    MB_REPO_WAITING,
    MB_REPO_BACKLOG,
    MB_REPO_UP_TO_DATE,
    MB_REPO_PAUSED,
    MB_REPO_NEW,
} MbRepoState;

enum {
    MB_HOP_STATUSES = MB_HOP_UP_TO_DATE + 1,
    MB_REPO_STATES = MB_REPO_NEW + 1
};

extern const char *const mb_hop_status_words[MB_HOP_STATUSES];
extern const char *const mb_repo_state_words[MB_REPO_STATES];

/* A word that this release does not know counts as waiting. */
MbHopStatus mb_census_classify_hop(const MbStandingHop *hop);
MbRepoState mb_census_classify_repo(const MbStanding *standing);

typedef struct {
    char *name;
    MbRepoState state;
    int64_t since; /* of the hop that has stood longest; 0 if none is behind */
} MbCensusRepo;

typedef struct {
    GArray *repos; /* of MbCensusRepo: by state, then the longest behind first, then by name */
    int64_t repos_in[MB_REPO_STATES];
    int64_t hops_in[MB_HOP_STATUSES];      /* those of paused and broken repositories are left out */
    int64_t oldest_since[MB_HOP_STATUSES]; /* 0 for none */
} MbCensus;

/* Returns a reference to the census of the process's one @store. Taking one reads every repository, so the last is
 * reused for a hundred times as long as it took: however often it is asked for, it costs 1% of a core at most. */
MbCensus *mb_census_take(MbStore *store, GError **error);
void mb_census_unref(MbCensus *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbCensus, mb_census_unref)
