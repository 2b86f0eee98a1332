/* Reads a hold from the pull request itself. */
#include "bot/jobs/gate/hold.h"

#include "rules/gate/commands.h"
#include "rules/marker.h"

const char *mb_hold_find_label(const MbConfig *config, const MbPull *pull)
{
    for (guint i = 0; i < pull->labels->len; i++)
        if (mb_names_find(config->gate.hold_labels, pull->labels->pdata[i]))
            return pull->labels->pdata[i];
    return NULL;
}

/* Returns whether @comment speaks of the hold, and stores its last word on that. */
static bool read_last_word(const MbComment *comment, bool *holds)
{
    bool may_lift = !comment->is_edited && !strstr(comment->body, MB_MARKER_OPENING);
    g_autoptr(GPtrArray) said = mb_commands_read(comment->body);
    for (guint i = said->len; i > 0; i--) {
        const char *name = ((const MbSaid *)said->pdata[i - 1])->name;
        *holds = g_str_equal(name, "hold");
        if (*holds || (may_lift && g_str_equal(name, "unhold")))
            return true;
    }
    return false;
}

bool mb_hold_read(const MbProject *project, const MbPull *pull, bool *is_held, GError **error)
{
    *is_held = mb_hold_find_label(project->config, pull) != NULL;
    if (*is_held || project->config->gate.commands == MB_SWITCH_OFF)
        return true;
    g_autoptr(GPtrArray) comments = mb_forge_list_comments(project->forge, pull, error);
    for (guint i = comments ? comments->len : 0; i > 0; i--) {
        const MbComment *comment = comments->pdata[i - 1];
        bool holds = false;
        MbRight right = MB_RIGHT_NONE;
        if (read_last_word(comment, &holds) && !mb_forge_read_right(project->forge, comment->author, &right, error))
            return false;
        if (right >= MB_RIGHT_WRITE) {
            *is_held = holds;
            break;
        }
    }
    return comments != NULL;
}
