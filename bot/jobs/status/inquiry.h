/* Questions to the forge whose answers one can do without: after its first failure, which is logged, none is asked. */
#pragma once

#include "bot/jobs/project.h"

typedef struct {
    MbProject *project;
    bool has_failed;
    GPtrArray *pulls; /* the open ones, once asked for */
} MbInquiry;

void mb_inquiry_clear(MbInquiry *inquiry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbInquiry, mb_inquiry_clear)

static inline bool mb_inquiry_can_ask(const MbInquiry *inquiry)
{
    return inquiry->project->forge && !inquiry->has_failed;
}

void mb_inquiry_give_up(MbInquiry *inquiry, const GError *fault);

/* Lends the open pull request that merges @source into @target, the bot's before a person's; or NULL. */
const MbPull *mb_inquiry_find_forward(MbInquiry *inquiry, const char *source, const char *target);

/* Returns false, and stores nothing, if that is not to be had. */
bool mb_inquiry_read_ci(MbInquiry *inquiry, MbOid commit, MbCi *ci);
