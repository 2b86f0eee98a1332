/* One look at a pull request. */
#include "bot/jobs/gate/look.h"

#include "bot/jobs/heads.h"
#include "rules/marker.h"

void mb_look_clear(MbLook *look)
{
    g_hash_table_unref(look->rights);
    mb_pull_free(look->pull);
    g_clear_pointer(&look->comments, g_ptr_array_unref);
    g_clear_pointer(&look->deeds, g_ptr_array_unref);
    g_ptr_array_unref(look->updates);
    g_ptr_array_unref(look->current);
}

bool mb_look_read(MbLook *look, int64_t number, GError **error)
{
    g_autoptr(MbPull) pull = mb_forge_get_pull(look->project->forge, number, false, error);
    GPtrArray *comments = pull ? mb_forge_list_comments(look->project->forge, pull, error) : NULL;
    if (!comments)
        return false;
    mb_pull_free(look->pull);
    g_clear_pointer(&look->comments, g_ptr_array_unref);
    look->pull = g_steal_pointer(&pull);
    look->comments = comments;
    return true;
}

bool mb_look_read_right(MbLook *look, const char *login, MbRight *right, GError **error)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(look->rights, login, NULL, &known)) {
        *right = (MbRight)GPOINTER_TO_INT(known);
        return true;
    }
    if (!mb_forge_read_right(look->project->forge, login, right, error))
        return false;
    g_hash_table_insert(look->rights, g_strdup(login), GINT_TO_POINTER(*right));
    return true;
}

bool mb_look_note_writer(MbLook *look, const char *login, GPtrArray *writers, GError **error)
{
    MbRight right = MB_RIGHT_NONE;
    if (!mb_look_read_right(look, login, &right, error))
        return false;
    if (right >= MB_RIGHT_WRITE)
        g_ptr_array_add(writers, g_strdup(login));
    return true;
}

const char *mb_look_explain_unmergeable(const MbPull *pull)
{
    MbStage stage = mb_marker_read(pull->body).stage;
    if (mb_pull_has_head(pull, MB_BOT_BRANCH_PREFIX "probe/"))
        return "This pull request only tries a release out, and is never merged.";
    if (mb_pull_has_head(pull, MB_FORWARD_PREFIX) && stage != MB_STAGE_PROPOSED && stage != MB_STAGE_UNMARKED)
        return "mergebot merges this forward by itself, once it has no conflict and the branch's rules are met.";
    return NULL;
}

bool mb_look_save(const MbLook *look, GError **error)
{
    const MbGateMemory *memory = look->memory;
    bool waits =
        memory->wish.asker || (mb_gate_memory_is_held(memory) && mb_pull_has_head(look->pull, MB_BOT_BRANCH_PREFIX));
    return look->hooks.save(look->hooks.data, memory,
                            waits && look->pull->state == MB_PULL_OPEN ? look->pull->head_commit : MB_NO_OID, error);
}

bool mb_look_leave_queue(MbLook *look, GError **error)
{
    if (mb_oid_is_set(look->memory->queued) && look->pull->state == MB_PULL_OPEN &&
        !mb_forge_dequeue_pull(look->project->forge, look->pull, error))
        return false;
    look->memory->queued = MB_NO_OID;
    return true;
}

bool mb_look_end_wish(MbLook *look, char *ending, GError **error)
{
    g_free(look->memory->ending);
    look->memory->ending = ending;
    mb_wish_clear(&look->memory->wish);
    return mb_look_leave_queue(look, error);
}
