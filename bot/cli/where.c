/* `mergebot where`. */
#include "bot/jobs/where.h"

#include <stdio.h>

#include "bot/cli/drawing.h"
#include "bot/cli/output.h"

enum {
    FATE_WIDTH = 10,
    LISTED = 4, /* names in a row; more are shown as a range */
};

static const MbLook looks[] = {
    [MB_FATE_ABSENT] = { "absent", MB_INK_FAINT },     [MB_FATE_HELD] = { "held", MB_INK_GOOD },
    [MB_FATE_DIFFERS] = { "differs", MB_INK_PENDING }, [MB_FATE_REVERTED] = { "reverted", MB_INK_BAD },
    [MB_FATE_LOST] = { "lost", MB_INK_BAD },           [MB_FATE_LEFT_OUT] = { "left-out", MB_INK_PLAIN },
    [MB_FATE_WAITING] = { "waiting", MB_INK_PENDING },
};

static MbOid undoer_of(const MbSpot *spot)
{
    return spot->undoer ? spot->undoer->id : MB_NO_OID;
}

static bool are_alike(const MbSpot *a, const MbSpot *b)
{
    return a->fate == b->fate && a->is_edited == b->is_edited && a->is_closed == b->is_closed &&
           mb_oid_equal(a->copy, b->copy) && mb_oid_equal(undoer_of(a), undoer_of(b));
}

static void draw_details(const MbSpot *spot)
{
    const char *gap = mb_oid_is_set(spot->copy) ? "; " : "  ";
    if (mb_oid_is_set(spot->copy))
        printf("  as the cherry-pick %.10s", spot->copy.hex);
    switch (spot->fate) {
    case MB_FATE_ABSENT:
        break;
    case MB_FATE_HELD:
        if (spot->is_edited)
            mb_draw(MB_INK_FAINT, 0, "%sits lines were edited or moved since", gap);
        break;
    case MB_FATE_DIFFERS:
        printf("%sonly a part of it is there, or it was adapted", gap);
        break;
    case MB_FATE_REVERTED:
        mb_draw(MB_INK_PLAIN, 0, "  by %.10s %s", spot->undoer->id.hex, spot->undoer->subject);
        break;
    case MB_FATE_LOST:
        printf("  its commit is there, but a merge or a later commit took its edits out");
        break;
    case MB_FATE_LEFT_OUT:
        printf("  on purpose: it is release-only");
        break;
    case MB_FATE_WAITING:
        mb_draw(MB_INK_PLAIN, 0, "  for %s -> %s: ", spot->lag->source, spot->lag->target);
        mb_lag_draw_cause(spot->lag);
        break;
    }
}

/* Draws @count neighbours that are alike. */
static void draw_row(MbSpot *const *spots, guint count)
{
    const MbSpot *first = spots[0];
    printf("  ");
    mb_draw(looks[first->fate].ink, FATE_WIDTH, "%s", looks[first->fate].word);
    MbInk ink = first->is_closed || first->fate == MB_FATE_ABSENT ? MB_INK_FAINT : MB_INK_BOLD;
    if (count > LISTED)
        mb_draw(ink, 0, "all %u from %s to %s", count, first->name, spots[count - 1]->name);
    for (guint i = 0; count <= LISTED && i < count; i++)
        mb_draw(ink, 0, "%s%s", i > 0 ? ", " : "", spots[i]->name);
    if (first->is_closed)
        mb_draw(MB_INK_FAINT, 0, " (closed)");
    draw_details(first);
    putchar('\n');
}

/* Each live branch has a row of its own. */
static void draw_spots(const char *heading, const GPtrArray *list, bool are_branches)
{
    MbSpot *const *spots = (MbSpot *const *)list->pdata;
    if (list->len > 0)
        printf("\n%s\n", heading);
    for (guint start = 0, end = 0; start < list->len; start = end) {
        bool may_share = !are_branches || spots[start]->is_closed;
        end = start + 1;
        while (may_share && end < list->len && are_alike(spots[start], spots[end]))
            end++;
        draw_row(spots + start, end - start);
    }
}

static void draw(const MbWhere *where)
{
    const MbPull *pull = where->unmerged;
    if (pull) {
        mb_draw(MB_INK_BOLD, 0, "#%" G_GINT64_FORMAT " %s", pull->number, pull->title);
        putchar('\n');
        if (pull->state == MB_PULL_OPEN)
            mb_draw(MB_INK_PENDING, 0, "It is not merged yet: it is open against %s.", pull->base);
        else
            mb_draw(MB_INK_BAD, 0, "It was closed without being merged.");
        putchar('\n');
        return;
    }
    const MbPastChange *change = where->change;
    mb_draw(MB_INK_BOLD, 0, "%.10s %s", change->last->id.hex, change->title);
    if (change->number)
        printf(" (%s#%" G_GINT64_FORMAT ")", change->is_part ? "part of " : "", change->number);
    putchar('\n');
    draw_spots("Branches", where->branches, true);
    draw_spots("Releases", where->releases, false);
}

static json_t *id_to_json(MbOid id)
{
    return mb_output_text(mb_oid_is_set(id) ? id.hex : NULL);
}

static json_t *spots_to_json(const GPtrArray *spots, bool are_branches)
{
    json_t *array = json_array();
    for (guint i = 0; i < spots->len; i++) {
        const MbSpot *spot = spots->pdata[i];
        json_t *object = json_object();
        json_object_set_new(object, "name", mb_output_text(spot->name));
        json_object_set_new(object, "status", json_string(looks[spot->fate].word));
        json_object_set_new(object, "edited_since", json_boolean(spot->is_edited));
        json_object_set_new(object, "cherry_pick", id_to_json(spot->copy));
        json_object_set_new(object, "reverted_by", id_to_json(undoer_of(spot)));
        if (are_branches) {
            json_object_set_new(object, "closed", json_boolean(spot->is_closed));
            json_object_set_new(object, "waits_for", mb_lag_to_json(spot->lag));
        }
        json_array_append_new(array, object);
    }
    return array;
}

static void add_json(json_t *output, const MbWhere *where)
{
    const MbPastChange *change = where->change;
    int64_t number = change ? change->number : where->unmerged->number;
    const char *state = change ? "merged" : where->unmerged->state == MB_PULL_OPEN ? "open" : "closed";
    json_object_set_new(output, "commit", id_to_json(change ? change->last->id : MB_NO_OID));
    json_object_set_new(output, "title", mb_output_text(change ? change->title : where->unmerged->title));
    json_object_set_new(output, "pull_request", number ? json_integer(number) : json_null());
    json_object_set_new(output, "pull_request_state", mb_output_text(number ? state : NULL));
    json_object_set_new(output, "branches", spots_to_json(where->branches, true));
    json_object_set_new(output, "releases", spots_to_json(where->releases, false));
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    MbProject *project = mb_invocation_open_to_read(invocation, error);
    g_autoptr(MbWhere) where = project ? mb_where_observe(project, invocation->arguments[0], error) : NULL;
    if (!where)
        return MB_EXIT_FAILED;
    if (invocation->json)
        add_json(invocation->output, where);
    else
        draw(where);
    return MB_EXIT_DONE;
}

const MbCommand mb_command_where = {
    .name = "where",
    .arguments = "COMMIT|#PR",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "List the branches and releases that hold a change",
    .examples = "  mergebot where '#1993'          quote the #, or the shell drops it\n"
                "  mergebot where 6c970612 --json",
    .run = run,
};
