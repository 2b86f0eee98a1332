/* Checks on the directories of a merge, which no single path shows. */
#include "bot/git/merge/layout.h"

/* Cuts @path down to its directory. Returns false at the top. */
static bool go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    return slash != NULL;
}

static bool adds_anything(const MbChanges *changes, MbSide side)
{
    for (guint i = 0; i < changes->list->len; i++)
        if (mb_change_adds(changes->list->pdata[i], side))
            return true;
    return false;
}

void mb_layout_check_vanished(MbChanges *changes)
{
    for (MbSide side = 0; side < MB_SIDES; side++) {
        /* A side that added nothing moved nothing: its directories were merely deleted. */
        if (g_hash_table_size(changes->vanished[side]) == 0 || !adds_anything(changes, side))
            continue;
        for (guint i = 0; i < changes->list->len; i++) {
            const MbPathChange *change = changes->list->pdata[i];
            if (!mb_change_adds(change, mb_side_other(side)))
                continue;
            g_autofree char *directory = g_strdup(change->path);
            while (go_up(directory))
                if (g_hash_table_contains(changes->vanished[side], directory))
                    mb_changes_note_risk(changes, "one side added '%s', while the other moved or deleted '%s/'",
                                         change->path, directory);
        }
    }
}

static bool survives(const MbPathChange *change)
{
    return change && (change->result.mode != MB_MODE_ABSENT || change->clash);
}

void mb_layout_check_results(MbChanges *changes)
{
    for (guint i = 0; i < changes->list->len; i++) {
        const MbPathChange *change = changes->list->pdata[i];
        if (!survives(change))
            continue;
        g_autofree char *directory = g_strdup(change->path);
        while (go_up(directory)) {
            MbPathChange *file = g_hash_table_lookup(changes->by_path, directory);
            if (!survives(file))
                continue;
            mb_change_clash(file, MB_CLASH_LAYOUT, "a file on one side and a directory on the other");
            file->result = (MbEntry){ 0 };
        }
    }
}
