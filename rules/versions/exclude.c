/* Makes the smallest change to a range that keeps a ban out, as a person would; and takes it back. */
#include "rules/versions/span.h"

#include <string.h>

/* One alternative of a range, while it is edited. */
typedef struct {
    MbDialect dialect;
    GPtrArray *clauses;
    const char *separator;
} Clauses;

static void clauses_clear(Clauses *self)
{
    g_ptr_array_unref(self->clauses);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Clauses, clauses_clear)

static Clauses clauses_of(MbDialect dialect, const char *text)
{
    const char *separator = dialect == MB_DIALECT_NPM                           ? " "
                            : strstr(text, ", ") && dialect != MB_DIALECT_CONDA ? ", "
                                                                                : ",";
    return (Clauses){ dialect, mb_range_clauses(text), separator };
}

static char *join(const Clauses *self)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < self->clauses->len; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? self->separator : "", (const char *)self->clauses->pdata[i]);
    return g_string_free(text, false);
}

static void replace(Clauses *self, guint index, char *clause)
{
    g_free(self->clauses->pdata[index]);
    self->clauses->pdata[index] = clause;
}

/* Respells what cannot stand beside another clause: `*`, npm's `1 - 2`, and conda's `=1.2`, which means 1.2.*. */
static void make_joinable(Clauses *self)
{
    const char *first = self->clauses->len > 0 ? self->clauses->pdata[0] : "";
    if (self->clauses->len == 1 && (g_str_equal(first, "*") || g_str_equal(first, "x"))) {
        g_ptr_array_remove_index(self->clauses, 0);
    } else if (self->clauses->len == 3 && g_str_equal(self->clauses->pdata[1], "-")) {
        replace(self, 0, g_strconcat(">=", first, NULL));
        replace(self, 2, g_strconcat("<=", self->clauses->pdata[2], NULL));
        g_ptr_array_remove_index(self->clauses, 1);
    } else if (self->dialect != MB_DIALECT_POETRY && self->dialect != MB_DIALECT_NPM && first[0] == '=' &&
               first[1] != '=') {
        replace(self, 0, g_strconcat("=", first, g_str_has_suffix(first, "*") ? "" : ".*", NULL));
    }
}

/* `^1.2.0` as `>=1.2.0 <2.0.0`, so that each half of a split can keep one end. */
static void spell_out(Clauses *self)
{
    g_autofree char *ceiling = self->clauses->len == 1 ? mb_clause_ceiling(self->clauses->pdata[0]) : NULL;
    if (!ceiling)
        return;
    g_autofree char *full = mb_version_for_scheme(MB_SCHEME_SEMVER, ceiling);
    replace(self, 0, g_strconcat(">=", mb_clause_version(self->clauses->pdata[0]), NULL));
    g_ptr_array_add(self->clauses, g_strconcat("<", full, NULL));
}

static char *bound(const Clauses *self, const char *op, const char *version)
{
    g_autofree char *spelt = mb_version_for_scheme(mb_dialect_get_scheme(self->dialect), version);
    return g_strconcat(op, spelt, NULL);
}

/* conda's `<2` lets 2.0rc1 in, hence `<2a0`. That would make pip take pre-releases, unless the range says so already.
 */
static char *cap_for(const Clauses *self, const MbBanSpan *span, bool has_alpha)
{
    g_autofree char *cap = bound(self, span->has_low ? "<" : "<=", span->low);
    bool is_plain = span->has_low && !span->low[strspn(span->low, "0123456789.")];
    return g_strconcat(cap, is_plain && (self->dialect == MB_DIALECT_CONDA || has_alpha) ? "a0" : "", NULL);
}

static char *floor_for(const Clauses *self, const MbBanSpan *span)
{
    return bound(self, span->has_high ? ">" : ">=", span->high);
}

static char *hole_for(const MbBanSpan *span)
{
    return g_strconcat("!=", span->low, span->series ? ".*" : "", NULL);
}

/* Takes over @clause. The range reaches past it, so whatever bound it has on that side is looser, and goes. */
static void set_bound(Clauses *self, char *clause)
{
    gint place = *clause == '>' ? 0 : -1;
    for (guint i = self->clauses->len; i-- > 0;) {
        if (*(const char *)self->clauses->pdata[i] == *clause) {
            g_ptr_array_remove_index(self->clauses, i);
            place = (gint)i;
        }
    }
    g_ptr_array_insert(self->clauses, place, clause);
}

static void set_cap(Clauses *self, const MbBanSpan *span)
{
    bool has_alpha = false;
    for (guint i = 0; i < self->clauses->len; i++)
        has_alpha |= *(const char *)self->clauses->pdata[i] == '<' && g_str_has_suffix(self->clauses->pdata[i], "a0");
    set_bound(self, cap_for(self, span, has_alpha && self->dialect != MB_DIALECT_NPM));
}

/* Adds to @left what remains of one alternative, which reaches into @span. */
static void exclude_from(MbDialect dialect, const char *alternative, const MbBanSpan *span, MbReach reach,
                         GPtrArray *left)
{
    g_auto(Clauses) lower = clauses_of(dialect, alternative);
    g_auto(Clauses) upper = clauses_of(dialect, alternative);
    make_joinable(&lower);
    make_joinable(&upper);
    if (dialect != MB_DIALECT_NPM && (span->series || mb_ban_span_is_one(span))) {
        g_ptr_array_add(lower.clauses, hole_for(span));
        g_ptr_array_add(left, join(&lower));
        return;
    }
    if (dialect == MB_DIALECT_NPM && reach.above) {
        spell_out(&lower);
        spell_out(&upper);
    }
    if (reach.below) {
        set_cap(&lower, span);
        g_ptr_array_add(left, join(&lower));
    }
    /* Where there is no "or", a stretch in the middle can only be kept out by a cap below it. */
    if (reach.above && (!reach.below || dialect == MB_DIALECT_NPM || dialect == MB_DIALECT_POETRY)) {
        set_bound(&upper, floor_for(&upper, span));
        g_ptr_array_add(left, join(&upper));
    }
}

static GStrv split_alternatives(MbDialect dialect, const char *range)
{
    bool has_or = (dialect == MB_DIALECT_NPM || dialect == MB_DIALECT_POETRY) && *range;
    return has_or ? g_strsplit(range, strstr(range, "||") ? "||" : "|", -1)
                  : g_strdupv((char *[]){ (char *)range, NULL });
}

static char *exclude_alternatives(MbDialect dialect, const char *range, const MbBanSpan *span, GError **error)
{
    g_auto(GStrv) alternatives = split_alternatives(dialect, range);
    g_autoptr(GPtrArray) left = g_ptr_array_new_null_terminated(1, g_free, true);
    for (char **alternative = alternatives; *alternative; alternative++) {
        MbReach reach;
        if (!mb_range_reach(dialect, g_strstrip(*alternative), span, &reach, error))
            return NULL;
        if (!reach.inside)
            g_ptr_array_add(left, g_strdup(*alternative));
        else if (reach.below || reach.above)
            exclude_from(dialect, *alternative, span, reach, left);
    }
    return g_strjoinv(" || ", (char **)left->pdata);
}

static char *exclude_span(const MbBan *ban, MbDialect dialect, const char *range, const MbBanSpan *span, GError **error)
{
    MbReach reach;
    if (!mb_range_reach(dialect, range, span, &reach, error))
        return NULL;
    if (!reach.inside)
        return g_strdup(range);
    if (!reach.below && !reach.above) {
        mb_fail(error, MB_ERROR_CONFIG,
                "'%s' allows only releases that %s keeps out, so nothing would be left to install", range, ban->text);
        return NULL;
    }
    bool mixes_or = strchr(range, '|') && dialect != MB_DIALECT_NPM && dialect != MB_DIALECT_POETRY;
    g_autofree char *result = dialect == MB_DIALECT_MAVEN ? mb_maven_exclude(span, range)
                              : mixes_or                  ? NULL /* conda and mamba read `,` beside `|` differently */
                                                          : exclude_alternatives(dialect, range, span, NULL);
    if (result && *result && mb_range_reach(dialect, result, span, &reach, NULL) && !reach.inside &&
        (reach.below || reach.above))
        return g_steal_pointer(&result);
    mb_fail(error, MB_ERROR_CONFIG, "the range '%s' cannot be edited safely", range);
    return NULL;
}

char *mb_ban_exclude(const MbBan *ban, MbDialect dialect, const char *range, GError **error)
{
    char *result = g_strdup(range);
    for (guint i = 0; result && i < ban->spans->len; i++) {
        g_autofree char *before = result;
        result = exclude_span(ban, dialect, before, &g_array_index(ban->spans, MbBanSpan, i), error);
    }
    return result;
}

static bool drop(Clauses *self, char *clause)
{
    guint index = 0;
    bool is_there = g_ptr_array_find_with_equal_func(self->clauses, clause, g_str_equal, &index);
    if (is_there)
        g_ptr_array_remove_index(self->clauses, index);
    g_free(clause);
    return is_there;
}

/* Returns @alternative without the hole or the cap for @span. A floor stays: it has replaced one that is not known. */
static char *lift_from(MbDialect dialect, const char *alternative, const MbBanSpan *span)
{
    g_auto(Clauses) self = clauses_of(dialect, alternative);
    bool is_hole = span->series || mb_ban_span_is_one(span);
    bool has_changed =
        is_hole ? drop(&self, hole_for(span))
                : span->low && (drop(&self, cap_for(&self, span, false)) || drop(&self, cap_for(&self, span, true)));
    if (!has_changed)
        return g_strdup(alternative);
    bool needs_star = self.clauses->len == 0 && (dialect == MB_DIALECT_NPM || dialect == MB_DIALECT_POETRY);
    return needs_star ? g_strdup("*") : join(&self);
}

/* Returns the text with which a split closes below @span and opens above it. */
static char *seam_of(MbDialect dialect, const MbBanSpan *span)
{
    if (dialect == MB_DIALECT_MAVEN)
        return g_strdup_printf("%s%c,%c%s,", span->low, span->has_low ? ')' : ']', span->has_high ? '(' : '[',
                               span->high);
    const Clauses style = { .dialect = dialect };
    g_autofree char *cap = cap_for(&style, span, false);
    g_autofree char *floor = floor_for(&style, span);
    return g_strconcat(cap, " || ", floor, NULL);
}

static char *lift_span(MbDialect dialect, const char *range, const MbBanSpan *span)
{
    g_autoptr(GString) text = g_string_new(range);
    g_autofree char *seam = span->low && span->high ? seam_of(dialect, span) : NULL;
    const char *at = seam ? strstr(range, seam) : NULL;
    if (at && (dialect == MB_DIALECT_MAVEN || strchr(" ,", at[strlen(seam)]))) {
        g_string_erase(text, at - range, (gssize)strlen(seam));
        if (dialect == MB_DIALECT_MAVEN)
            return g_strdup(text->str);
        g_auto(Clauses) rest = clauses_of(dialect, text->str);
        return rest.clauses->len > 0 ? join(&rest) : g_strdup("*");
    }
    if (dialect == MB_DIALECT_MAVEN) {
        g_autofree char *cap = span->low ? g_strdup_printf(",%s%c", span->low, span->has_low ? ')' : ']') : NULL;
        if (cap && !span->high)
            g_string_replace(text, cap, ",)", 1);
        return g_strdup(text->str);
    }
    g_auto(GStrv) alternatives = split_alternatives(dialect, range);
    bool has_changed = false;
    for (char **alternative = alternatives; *alternative; alternative++) {
        g_autofree char *before = *alternative;
        *alternative = lift_from(dialect, g_strstrip(before), span);
        has_changed |= !g_str_equal(*alternative, before);
    }
    return has_changed ? g_strjoinv(" || ", alternatives) : g_strdup(range);
}

char *mb_ban_lift(const MbBan *ban, MbDialect dialect, const char *range)
{
    char *result = g_strdup(range);
    for (guint i = ban->spans->len; i-- > 0;) {
        g_autofree char *before = result;
        result = lift_span(dialect, before, &g_array_index(ban->spans, MbBanSpan, i));
    }
    return result;
}

char *mb_range_restore_cap(MbDialect dialect, const char *range, const char *former)
{
    if (dialect == MB_DIALECT_MAVEN || strpbrk(range, "<|") || strchr(former, '|'))
        return g_strdup(range);
    g_auto(Clauses) self = clauses_of(dialect, range);
    g_autoptr(GPtrArray) before = mb_range_clauses(former);
    for (guint i = 0; i < before->len; i++) {
        if (*(const char *)before->pdata[i] == '<') {
            make_joinable(&self);
            g_ptr_array_add(self.clauses, g_strdup(before->pdata[i]));
            return join(&self);
        }
    }
    return g_strdup(range);
}
