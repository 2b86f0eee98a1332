/* Draws a chain as SVG: branches from the oldest down, which fits a narrow screen. A hop to the next row is a straight
 * arrow. A longer one takes a lane on the right, and its target is widened to meet the lanes. */
#include <string.h>

#include "bot/server/page/parts.h"
#include "rules/text.h"

enum {
    BOX_WIDTH = 184,
    BOX_HEIGHT = 28,
    BOX_CELLS = 22, /* characters that fit in it */
    PADDING = 10,
    BASELINE = 18,
    ROW_PITCH = 56,
    ARROW_X = 24,
    HEAD = 8,
    FIRST_LANE_X = BOX_WIDTH + 88, /* leaves room for a status */
    LANE_PITCH = 12,
};

typedef struct {
    const MbStandingLink *first;
    const MbStandingLink *last;
    int count; /* of branches: more than one are a fold */
    bool is_closed;
    bool meets_lanes;
} Row;

typedef struct {
    const MbStandingHop *hop;
    int from;
    int to;
} Arrow;

static bool is_at_rest(const MbStandingLink *link, GHashTable *busy)
{
    return g_str_equal(link->state, "closed") && !g_hash_table_contains(busy, link->name);
}

/* Fills @row_of with each branch's row, counted from 1. */
static GArray *lay_out_rows(const MbStanding *standing, guint most_rows, GHashTable *row_of)
{
    g_autoptr(GHashTable) busy = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < standing->hops->len; i++) {
        const MbStandingHop *hop = standing->hops->pdata[i];
        g_hash_table_add(busy, hop->source);
        g_hash_table_add(busy, hop->target);
    }

    GArray *rows = g_array_new(false, false, sizeof(Row));
    for (guint i = 0; i < standing->links->len; i++) {
        const MbStandingLink *link = standing->links->pdata[i];
        Row *above = rows->len ? &g_array_index(rows, Row, rows->len - 1) : NULL;
        bool is_closed = is_at_rest(link, busy);
        bool is_too_old = standing->links->len - i >= most_rows;
        if (above && (is_too_old || (is_closed && above->is_closed))) {
            above->last = link;
            above->count++;
            above->is_closed &= is_closed;
        } else {
            const Row row = { .first = link, .last = link, .count = 1, .is_closed = is_closed };
            g_array_append_val(rows, row);
        }
        g_hash_table_insert(row_of, link->name, GINT_TO_POINTER(rows->len));
    }
    return rows;
}

/* Of the hops that leave one row, which only a fold has several of, the most urgent is drawn. */
static GArray *lay_out_arrows(const MbStanding *standing, GHashTable *row_of, guint rows)
{
    GArray *arrows = g_array_new(false, true, sizeof(Arrow));
    g_array_set_size(arrows, rows);
    for (guint i = 0; i < standing->hops->len; i++) {
        const MbStandingHop *hop = standing->hops->pdata[i];
        int from = GPOINTER_TO_INT(g_hash_table_lookup(row_of, hop->source)) - 1;
        int to = GPOINTER_TO_INT(g_hash_table_lookup(row_of, hop->target)) - 1;
        if (from < 0 || to <= from)
            continue;
        Arrow *arrow = &g_array_index(arrows, Arrow, from);
        if (!arrow->hop || mb_census_classify_hop(hop) < mb_census_classify_hop(arrow->hop))
            *arrow = (Arrow){ hop, from, to };
    }
    return arrows;
}

static int cells_of(const char *character)
{
    return g_unichar_iswide(g_utf8_get_char(character)) ? 2 : 1;
}

/* Cuts out the middle, since versions differ at the end. */
static char *fit(const char *name, int cells)
{
    g_autofree char *line = mb_text_line(name);
    int total = 0;
    for (const char *p = line; *p; p = g_utf8_next_char(p))
        total += cells_of(p);
    if (total <= cells)
        return g_steal_pointer(&line);

    const char *head_end = line;
    int used = 1; /* by the ellipsis */
    for (; used < cells / 2; head_end = g_utf8_next_char(head_end))
        used += cells_of(head_end);
    const char *tail = line + strlen(line);
    for (; used + cells_of(g_utf8_prev_char(tail)) <= cells; tail = g_utf8_prev_char(tail))
        used += cells_of(g_utf8_prev_char(tail));
    return g_strdup_printf("%.*s…%s", (int)(head_end - line), line, tail);
}

static void draw_row(MbHtml *html, const Row *row, int top, int width)
{
    const char *state = row->count > 1 ? "closed" : row->first->state;
    mb_html_add(html, "<g class='branch %s' transform='translate(1 %d)'><rect width='%d' height='%d' rx='6'/>", state,
                top, width, BOX_HEIGHT);
    if (row->count > 1) {
        mb_html_add(html, "<title>%s to %s</title><text x='%d' y='%d'>%d %s branches</text></g>", row->first->name,
                    row->last->name, PADDING, BASELINE, row->count, row->is_closed ? "closed" : "older");
        return;
    }
    bool is_open = g_str_equal(state, "open");
    g_autofree char *label = fit(row->first->name, is_open ? BOX_CELLS : BOX_CELLS - (int)strlen(" frozen"));
    mb_html_add(html, "<title>%s</title><text x='%d' y='%d'>%s</text>", row->first->name, PADDING, BASELINE, label);
    if (!is_open)
        mb_html_add(html, "<text class='state' x='%d' y='%d' text-anchor='end'>%s</text>", width - PADDING, BASELINE,
                    state);
    mb_html_add(html, "</g>");
}

static int top_of(int row)
{
    return 1 + row * ROW_PITCH;
}

static bool needs_lane(const Arrow *arrow)
{
    return arrow->hop && arrow->to > arrow->from + 1;
}

static void draw_arrow(MbHtml *html, const Arrow *arrow, int x)
{
    const MbStandingHop *hop = arrow->hop;
    int top = top_of(arrow->from);
    int end = top_of(arrow->to) - HEAD;
    mb_html_add(html, "<g class='hop %s'><title>%s to %s: %s</title>", mb_html_get_tone(hop->status), hop->source,
                hop->target, hop->status);
    if (needs_lane(arrow))
        mb_html_add(html, "<path d='M%d %dH%dq6 0 6 6V%d'/><text x='%d' y='%d'>%s</text>", BOX_WIDTH + 1,
                    top + BASELINE, x - 6, end, BOX_WIDTH + HEAD, top + BASELINE - 6, hop->status);
    else
        mb_html_add(html, "<path d='M%d %dV%d'/><text x='%d' y='%d'>%s</text>", x, top + BOX_HEIGHT, end, x + 12,
                    top + BOX_HEIGHT + BASELINE, hop->status);
    mb_html_add(html, "<path class='head' d='M%d %dh10l-5 %dz'/></g>", x - 5, end, HEAD);
}

void mb_page_add_picture(MbHtml *html, const MbStanding *standing, guint most_rows)
{
    g_autoptr(GHashTable) row_of = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) rows = lay_out_rows(standing, most_rows, row_of);
    g_autoptr(GArray) arrows = lay_out_arrows(standing, row_of, rows->len);
    int lanes = 0;
    for (guint i = 0; i < arrows->len; i++) {
        const Arrow *arrow = &g_array_index(arrows, Arrow, i);
        if (needs_lane(arrow)) {
            g_array_index(rows, Row, arrow->to).meets_lanes = true;
            lanes++;
        }
    }

    int width = lanes ? FIRST_LANE_X + lanes * LANE_PITCH : BOX_WIDTH;
    int height = top_of((int)rows->len - 1) + BOX_HEIGHT + 1;
    int least_width = width * 4 / 5; /* where there is less room it scrolls, rather than shrink past reading */
    mb_html_add(html,
                "<figure><svg width='%d' height='%d' viewBox='0 0 %d %d' style='min-width:%dpx' role='group' "
                "aria-label='The branches, oldest first'>",
                width + 2, height, width + 2, height, least_width);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        const Arrow *arrow = &g_array_index(arrows, Arrow, i);
        if (arrow->hop) /* the oldest takes the outermost lane, so none cross */
            draw_arrow(html, arrow, needs_lane(arrow) ? FIRST_LANE_X + --lanes * LANE_PITCH : ARROW_X);
        draw_row(html, row, top_of((int)i), row->meets_lanes ? width : BOX_WIDTH);
    }
    mb_html_add(html, "</svg></figure>");
}
