/* Decides, version by version, whose stands where at most one side made a real edit. */
#include "rules/resolve/draft.h"

#include <stdlib.h>
#include <string.h>

#include "rules/pattern.h"

#define TARGETS_VERSION_STAYS "the target keeps its own version"
#define EDIT_IN_TARGETS_VERSION "the source's edit, in the target's version"
#define MAYBE_NOT_OURS "a number that is the project's version may be a dependency's here"

void mb_draft_note(MbDraft *draft, MbCertainty certainty, const char *rule)
{
    if (draft->rule && certainty <= draft->certainty)
        return;
    draft->certainty = certainty;
    draft->rule = rule;
}

static bool same(const MbToken *a, const MbToken *b)
{
    return g_str_equal(a->text, b->text);
}

/* Notes that the target's version overrides @token. */
static void override(MbDraft *draft, const MbToken *token, const char *rule)
{
    bool is_ours = token->kind == MB_TOKEN_YEARS || (token->kind == MB_TOKEN_BRANCH && token->owner == MB_OF_TARGET) ||
                   mb_versions_vouch_for(draft->versions, token);
    mb_draft_note(draft, is_ours ? MB_CERTAIN : MB_LIKELY, is_ours ? rule : MAYBE_NOT_OURS);
}

static long last_year(const char *years)
{
    return strtol(years + strlen(years) - strlen("2000"), NULL, 10);
}

/* @base may be NULL. */
static char *unite_years(MbDraft *draft, const MbToken *base, const MbToken *a, const MbToken *b)
{
    long was = base ? strtol(base->text, NULL, 10) : 0;
    long first_a = strtol(a->text, NULL, 10);
    long first_b = strtol(b->text, NULL, 10);
    bool both_ranges = strchr(a->text, '-') && strchr(b->text, '-');
    long first = both_ranges && first_a == was   ? first_b
                 : both_ranges && first_b == was ? first_a
                                                 : MIN(first_a, first_b);
    long last = MAX(last_year(a->text), last_year(b->text));
    bool is_range = strchr(a->text, '-') || strchr(b->text, '-');
    mb_draft_note(draft, MB_CERTAIN, "copyright years are joined");
    if (!is_range) /* the project names one year only */
        return g_strdup_printf("%ld", last);
    return g_strdup_printf("%ld%s%ld", first, strchr(a->text, ' ') || strchr(b->text, ' ') ? " - " : "-", last);
}

static bool has_build_stamp(const MbToken *token)
{
    static MbPattern *stamp;
    return mb_pattern_test(mb_pattern_builtin(&stamp, "[a-z]\\.?\\d{6}", MB_PATTERN_SEARCH), token->text);
}

/* Both sides have a token of their own making at one place. @base is NULL on a line that both added. */
static char *choose_between(MbDraft *draft, const MbToken *base, const MbToken *target, const MbToken *source)
{
    if (same(target, source))
        return g_strdup(target->text);
    if (target->kind == MB_TOKEN_YEARS)
        return unite_years(draft, base, target, source);

    if (target->owner != MB_OF_TARGET || source->owner != MB_OF_SOURCE)
        mb_draft_note(draft, MB_UNSETTLED, "both sides set a different version");
    else if (source->kind == MB_TOKEN_COMPANION && base && mb_number_compare(base->number, source->number) != 0)
        mb_draft_note(draft, MB_LIKELY, "the source moved a companion that the target has taken further");
    else if (base && has_build_stamp(source) && !same(base, source))
        mb_draft_note(draft, MB_LIKELY, "the source moved to another dated build, which the target may need too");
    else if (base && source->kind != MB_TOKEN_BRANCH)
        override(draft, base, TARGETS_VERSION_STAYS);
    else
        override(draft, mb_versions_vouch_for(draft->versions, source) ? source : target, TARGETS_VERSION_STAYS);
    draft->drops_release |= base && mb_number_compare(base->number, source->number) != 0;
    return g_strdup(target->text);
}

static char *choose(MbDraft *draft, const MbToken *base, const MbToken *target, const MbToken *source)
{
    if (!base || (!same(base, target) && !same(base, source)))
        return choose_between(draft, base, target, source);
    if (!same(target, source))
        mb_draft_note(draft, MB_CERTAIN, "each side keeps its change; one of them is only a version");
    if (!same(target, source) && draft->follows_rename && mb_token_is_nameless(base) &&
        !mb_token_has_qualifier(base->text))
        mb_draft_note(draft, MB_LIKELY, MAYBE_NOT_OURS);
    /* A release branch points its workflows at itself when it is cut. That is not for the target. */
    bool would_go_back = target->kind == MB_TOKEN_BRANCH && target->owner == MB_OF_TARGET;
    return g_strdup(same(base, source) || would_go_back ? target->text : source->text);
}

/* Appends what lies before @token in @piece, from *done on, and then @text in its place. */
static void put(MbDraft *draft, const char *piece, size_t *done, const MbToken *token, const char *text)
{
    g_string_append_len(draft->text, piece + *done, (gssize)(token->start - *done));
    g_string_append(draft->text, text);
    *done = token->start + strlen(token->text);
}

/* Equal masks mean as many tokens, unless a text spells a placeholder itself. */
static bool pairs_up(MbDraft *draft, const GPtrArray *a, const GPtrArray *b)
{
    if (a->len != b->len)
        mb_draft_note(draft, MB_UNSETTLED, "the text holds control characters");
    return a->len == b->len;
}

static void merge_alike(MbDraft *draft, const MbRun *base, MbRun target, MbRun source)
{
    for (guint i = 0; i < target.texts.count; i++) {
        const GPtrArray *tokens = target.tokens[i];
        if (!pairs_up(draft, tokens, source.tokens[i]) || (base && !pairs_up(draft, tokens, base->tokens[i])))
            return;
        size_t done = 0;
        for (guint j = 0; j < tokens->len; j++) {
            g_autofree char *text =
                choose(draft, base ? base->tokens[i]->pdata[j] : NULL, tokens->pdata[j], source.tokens[i]->pdata[j]);
            put(draft, target.texts.items[i], &done, tokens->pdata[j], text);
        }
        g_string_append(draft->text, target.texts.items[i] + done);
    }
}

void mb_draft_keep(MbDraft *draft, MbRuns runs)
{
    merge_alike(draft, &runs.base, runs.target, runs.source);
}

void mb_draft_take_both(MbDraft *draft, MbRuns runs)
{
    merge_alike(draft, NULL, runs.target, runs.source);
}

void mb_draft_take_target(MbDraft *draft, MbRuns runs)
{
    g_autoptr(GPtrArray) base = mb_run_tokens(runs.base);
    g_autoptr(GPtrArray) source = mb_run_tokens(runs.source);
    g_autoptr(GPtrArray) target = mb_run_tokens(runs.target);
    for (guint i = 0; pairs_up(draft, base, source) && i < base->len; i++) {
        const MbToken *was = base->pdata[i];
        if (same(was, source->pdata[i]))
            continue;
        draft->drops_release |= mb_number_compare(was->number, ((const MbToken *)source->pdata[i])->number) != 0;
        bool is_still_there = false;
        for (guint j = 0; j < target->len && !is_still_there; j++)
            is_still_there = same(was, target->pdata[j]);
        if (is_still_there)
            mb_draft_note(draft, MB_LIKELY, "the target's edit is kept, and the source's new number for it is not");
        else
            override(draft, was, "the source changed only its version; the target's edit is kept");
    }
    g_autofree char *text = mb_span_join(runs.target.texts);
    g_string_append(draft->text, text);
}

/* The base's tokens in a stretch that the source edited, with what the target made of each. */
typedef struct {
    GPtrArray *base;
    GPtrArray *target;
    bool *is_used;
    bool may_be_renamed; /* the edit has no more tokens than the base, so a new name may be an old place */
} Places;

/* Returns the index of the base's token that @token continues, or -1. */
static int find_place(const Places *places, const MbToken *token)
{
    int renamed = -1;
    for (guint i = 0; i < places->base->len; i++) {
        const MbToken *was = places->base->pdata[i];
        if (places->is_used[i] || was->kind != token->kind || was->owner != token->owner)
            continue;
        if (g_str_equal(was->key, token->key))
            return (int)i;
        if (renamed < 0 && places->may_be_renamed && same(was, token) && !mb_token_is_dated(token))
            renamed = (int)i;
    }
    return renamed;
}

static char *carry_new(MbDraft *draft, const MbToken *token)
{
    char *text = NULL;
    if (token->owner == MB_OF_TARGET && !mb_token_is_dated(token)) /* ^5.4|^6.0 must not become ^6.0|^6.0 unseen */
        mb_draft_note(draft, MB_LIKELY, "the source's edit names the target's version as well");
    switch (mb_versions_carry_token(draft->versions, draft->path, token, &text)) {
    case MB_CARRY_NOTHING:
        break;
    case MB_CARRY_CERTAIN:
        mb_draft_note(draft, MB_CERTAIN, EDIT_IN_TARGETS_VERSION);
        break;
    case MB_CARRY_LIKELY:
        mb_draft_note(draft, MB_LIKELY, "a new line is put into the target's version, like its neighbours");
        break;
    case MB_CARRY_UNKNOWN:
        mb_draft_note(draft, MB_LIKELY, "a new line keeps the source's number, which may be the project's version");
        break;
    }
    return text ? text : g_strdup(token->text);
}

/* Whether @token is still the version of what @was was the version of, and not of something that took its place. */
static bool is_same_thing(const MbDraft *draft, const MbToken *was, const MbToken *token)
{
    if (mb_token_is_nameless(was) || mb_token_is_nameless(token))
        return g_str_equal(was->lead, token->lead);
    bool is_variant = mb_versions_are_distinctive(draft->versions) &&
                      (strstr(was->key, token->key) || strstr(token->key, was->key)); /* rmm and rmm-cu12 */
    return g_str_equal(was->key, token->key) || is_variant || mb_versions_vouch_for(draft->versions, token);
}

static char *operator_of(const MbToken *token)
{
    static MbPattern *others;
    return mb_pattern_replace(mb_pattern_builtin(&others, "[^<>!^~]", MB_PATTERN_SEARCH), token->link, "");
}

/* 25.10-cuda12.8 to 25.10-cuda12.9 is an edit beside the version. 1.2.0 to 1.2.0-hotfix1 is one of the version. */
static bool means_otherwise(const MbToken *was, const MbToken *token)
{
    g_autofree char *before = operator_of(was);
    g_autofree char *after = operator_of(token);
    bool has_new_suffix = !g_str_equal(was->tail, token->tail) &&
                          (!*was->tail || !*token->tail || mb_number_compare(was->number, token->number) != 0);
    return has_new_suffix || !g_str_equal(before, after);
}

static char *carry(MbDraft *draft, const Places *places, const MbToken *token)
{
    int place = find_place(places, token);
    if (place < 0)
        return carry_new(draft, token);
    places->is_used[place] = true;
    const MbToken *was = places->base->pdata[place];
    const MbToken *now = places->target->pdata[place];
    if (same(was, now)) {
        if (token->kind != MB_TOKEN_YEARS && !g_str_equal(was->lead, token->lead) && mb_token_is_nameless(token))
            mb_draft_note(draft, MB_LIKELY, MAYBE_NOT_OURS); /* it may continue another line, which did step */
        return g_strdup(token->text);
    }
    if (token->kind == MB_TOKEN_YEARS)
        return unite_years(draft, was, now, token);

    override(draft, was, EDIT_IN_TARGETS_VERSION);
    if (!is_same_thing(draft, was, token))
        mb_draft_note(draft, MB_LIKELY, MAYBE_NOT_OURS);
    if (means_otherwise(was, token))
        mb_draft_note(draft, MB_LIKELY, "the source changed an operator or a suffix that goes with its own version");
    if (same(was, token))
        return g_strdup(now->text);
    if (mb_token_is_padded(was->text) == mb_token_is_padded(token->text))
        return choose_between(draft, was, now, token);
    bool exact = true; /* the source has changed the spelling: 26.06 to 26.6 */
    return mb_token_respell(token, now->number, false, &exact);
}

/* Whether what led up to @token in @piece is still in @edit, though the token is not. Pointing a line at a feature
 * branch or a fixed release instead is often meant for the older branch alone. */
static bool lives_on(const char *piece, const MbToken *token, MbRun edit)
{
    size_t start = strspn(piece, " \t");
    size_t end = token->start;
    while (end > start && !g_ascii_isalnum(piece[end - 1]))
        end--;
    g_autofree char *lead = g_strndup(piece + start, end - MIN(start, end));
    for (guint i = 0; i < edit.texts.count; i++)
        if (strstr(edit.texts.items[i], lead))
            return true;
    return false;
}

/* Whether the edit only points `@branch-25.10` at another ref, while the target has pointed it at itself. Such a ref is
 * a branch's makeshift, and people mostly keep the target's. */
static bool repoints_ref(MbRuns runs)
{
    if (runs.base.texts.count != 1 || runs.source.texts.count != 1 || runs.base.tokens[0]->len != 1 ||
        runs.source.tokens[0]->len != 0 || mb_span_equal(runs.base.texts, runs.target.texts))
        return false;
    const MbToken *was = runs.base.tokens[0]->pdata[0];
    const char *before = runs.base.texts.items[0];
    const char *after = runs.source.texts.items[0];
    if (was->kind != MB_TOKEN_BRANCH || !g_str_has_suffix(was->lead, "@") || strncmp(before, after, was->start) != 0)
        return false;
    const char *ref = after + was->start;
    size_t length = strspn(ref, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./");
    return length > 0 && g_str_equal(ref + length, before + was->start + strlen(was->text));
}

static bool names_artifact(MbRun run)
{
    static MbPattern *name;
    mb_pattern_builtin(&name, "(?i)<artifactId>|\\bname['\"]? *[:=]", MB_PATTERN_SEARCH);
    return run.texts.count > 0 && mb_pattern_test(name, run.texts.items[run.texts.count - 1]);
}

void mb_draft_take_source(MbDraft *draft, MbRuns runs)
{
    g_autoptr(GPtrArray) base = mb_run_tokens(runs.base);
    g_autoptr(GPtrArray) target = mb_run_tokens(runs.target);
    g_autoptr(GPtrArray) source = mb_run_tokens(runs.source);
    if (!pairs_up(draft, base, target))
        return;
    if (repoints_ref(runs)) {
        mb_draft_note(draft, MB_LIKELY,
                      "the source points a ref elsewhere, probably for itself alone; the target's stays");
        g_string_append(draft->text, runs.target.texts.items[0]);
        return;
    }
    draft->follows_rename |= names_artifact(runs.base) && names_artifact(runs.source);
    g_autofree bool *is_used = g_new0(bool, base->len + 1);
    const Places places = { base, target, is_used, source->len <= base->len };
    for (guint i = 0; i < runs.source.texts.count; i++) {
        size_t done = 0;
        for (guint j = 0; j < runs.source.tokens[i]->len; j++) {
            g_autofree char *text = carry(draft, &places, runs.source.tokens[i]->pdata[j]);
            put(draft, runs.source.texts.items[i], &done, runs.source.tokens[i]->pdata[j], text);
        }
        g_string_append(draft->text, runs.source.texts.items[i] + done);
    }
    for (guint i = 0, place = 0; i < runs.base.texts.count; i++) {
        for (guint j = 0; j < runs.base.tokens[i]->len; j++, place++) {
            const MbToken *was = base->pdata[place];
            if (is_used[place] || same(was, target->pdata[place]))
                continue;
            if (lives_on(runs.base.texts.items[i], was, runs.source))
                mb_draft_note(draft, MB_LIKELY, "the source replaced the project's version by something else");
            else
                override(draft, was, "the source deleted what the target had only re-versioned");
        }
    }
}
