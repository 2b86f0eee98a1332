/* Finds a forward that landed as part of another job, whose run ended before it had cleared up. */
#include "bot/jobs/unfinished.h"

#include "bot/git/history.h"
#include "bot/jobs/forward.h"

bool mb_unfinished_find_forward(MbProject *project, const MbHop *hop, bool *is_found, GError **error)
{
    MbOid source;
    MbOid target;
    if (!mb_forward_is_under_way(project->repo, hop, is_found, error))
        return false;
    return !*is_found || (mb_project_read_tip(project, hop->source, &source, error) &&
                          mb_project_read_tip(project, hop->target, &target, error) &&
                          mb_history_contains(project->repo, target, source, is_found, error));
}
