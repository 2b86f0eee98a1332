/* Finds the matches of a bump in one file, and writes what takes their place. */
#include "rules/release/bump.h"

#include <string.h>

#include "rules/pattern.h"
#include "rules/release/parts.h"
#include "rules/release/spelling.h"
#include "rules/release/verdict.h"
#include "rules/text.h"

#define SHOWN_LIMIT 160

/* What becomes of one mention. Both @text and @why are NULL where it is no match. */
typedef struct {
    size_t start;
    size_t length;
    char *text;
    const char *why;
} Edit;

static void left_free(void *data)
{
    MbLeft *left = data;
    g_free(left->path);
    g_free(left->text);
    g_free(left);
}

GPtrArray *mb_left_new(void)
{
    return g_ptr_array_new_with_free_func(left_free);
}

static MbNumber line_of(const char *version)
{
    return mb_number_minor_line(mb_number_parse(version, "."));
}

static bool opens_line(const MbBumpPlan *plan)
{
    return mb_number_compare(line_of(plan->from), line_of(plan->to)) != 0;
}

static bool moves_refs(const MbBumpPlan *plan)
{
    return plan->old_branch && !g_str_equal(plan->old_branch, plan->new_branch);
}

/* Returns the number in the old branch's name, with its place there; NULL for a name such as main. */
static const char *find_branch_number(const MbBumpPlan *plan)
{
    const char *number = moves_refs(plan) ? strpbrk(plan->old_branch, "0123456789") : NULL;
    return number && mb_number_parse(number, ".").count >= 2 && line_of(number).parts[1] < MB_PART_ANY ? number : NULL;
}

GStrv mb_bump_list_needles(const MbBumpPlan *plan)
{
    GPtrArray *needles = g_ptr_array_new();
    const MbNumber line = line_of(plan->from);
    if (!g_str_equal(plan->from, plan->to)) {
        g_ptr_array_add(needles, g_strdup_printf("%u.%u", line.parts[0], line.parts[1]));
        g_ptr_array_add(needles, g_strdup_printf("%u.%02u", line.parts[0], line.parts[1]));
        g_ptr_array_add(needles, g_strdup(MB_PARTS_NEEDLE));
    }
    if (moves_refs(plan))
        g_ptr_array_add(needles, g_strdup(plan->old_branch));
    const GPtrArray *companions = mb_lessons_get_companion_lines(plan->lessons);
    for (guint i = 0; opens_line(plan) && i < companions->len; i++)
        g_ptr_array_add(needles, g_strdup(companions->pdata[i]));
    g_ptr_array_add(needles, NULL);
    return (GStrv)g_ptr_array_free(needles, false);
}

static bool stands_at(const char *at, const char *word)
{
    if (!g_str_has_prefix(at, word))
        return false;
    const char *after = at + strlen(word);
    return !g_ascii_isalnum(*after) && !(*after == '.' && g_ascii_isdigit(after[1]));
}

static bool wants_padding(const MbBumpFile *file, const MbMention *mention)
{
    for (MbScope scope = MB_SCOPE_LINE; scope <= MB_SCOPE_TREE; scope++) {
        const MbLesson lesson = mb_lessons_ask(file->plan->lessons, scope, file->path, mention);
        if (lesson.padded || lesson.unpadded)
            return lesson.padded;
    }
    /* Python's tools drop the zero. */
    return mb_token_is_padded(file->plan->to) && !g_str_has_suffix(mention->token->link, "==");
}

static char *spell_anew(const MbBumpFile *file, const MbMention *mention, bool is_whole)
{
    const MbBumpPlan *plan = file->plan;
    const MbToken *token = mention->token;
    const MbNumber to = token->number.count > 2 || is_whole ? mb_number_parse(plan->to, ".") : line_of(plan->to);
    bool padded = wants_padding(file, mention);
    if (!is_whole)
        return mb_version_respell_padded(token->text, to, padded);
    /* From a final version, the text does not show whether this place takes the suffix, or the same padding. */
    const MbLesson lesson = mb_lessons_ask(plan->lessons, MB_SCOPE_LINE, file->path, mention);
    if (mention->start == file->declaration || mb_token_has_qualifier(plan->from))
        return g_strdup(plan->to);
    g_autofree char *numbers = mb_version_respell_padded(token->text, to, padded);
    return g_strconcat(numbers,
                       lesson.unsuffixed && lesson.stepped && opens_line(plan) && file->declaration == SIZE_MAX
                           ? ""
                           : mb_version_get_suffix(plan->to),
                       NULL);
}

static Edit edit_version(const MbBumpFile *file, const MbMention *mention)
{
    static MbPattern *first_alpha;
    const MbBumpPlan *plan = file->plan;
    const MbToken *token = mention->token;
    const MbNumber from = mb_number_parse(plan->from, ".");
    const char *suffix = mb_version_get_suffix(token->text);
    const bool is_whole =
        strlen(plan->from) >= strlen(token->text) && stands_at(file->text + mention->start, plan->from);
    const bool is_same_number =
        mb_number_covers(token->number, from) && (token->number.count <= 2 || mb_number_covers(from, token->number));
    const bool is_exact =
        is_whole || (is_same_number && (g_str_equal(suffix, mb_version_get_suffix(plan->from)) ||
                                        mb_pattern_search(&first_alpha, "^(?:a0|\\.dev0)?$", suffix)));
    if (!opens_line(plan) && !is_whole && (token->number.count <= 2 || !is_exact))
        return (Edit){ 0 };

    Edit edit = { mention->start, strlen(is_whole ? plan->from : token->text), spell_anew(file, mention, is_whole),
                  NULL };
    if (strlen(edit.text) == edit.length && g_str_has_prefix(file->text + edit.start, edit.text))
        g_clear_pointer(&edit.text, g_free);
    else
        edit.why = mb_verdict_on_version(file, mention, is_exact);
    return edit;
}

/* The number in branch-25.10 is the branch's, and goes only with the whole name. */
static bool edit_numbered_ref(const MbBumpFile *file, const MbMention *mention, Edit *edit)
{
    const MbBumpPlan *plan = file->plan;
    const char *number = find_branch_number(plan);
    const char *lead = mention->token->lead;
    size_t prefix = number ? (size_t)(number - plan->old_branch) : 0;
    if (!number || prefix > strlen(lead) || !stands_at(file->text + mention->start - prefix, plan->old_branch))
        return false;
    g_autofree char *before = g_strndup(lead, strlen(lead) - prefix);
    g_autofree char *subject = mb_ref_find_subject(before);
    bool is_bare = prefix <= 1; /* 1.4 or v1.4, which is a version unless it stands as a ref */
    if ((*before && g_ascii_isalnum(before[strlen(before) - 1])) || (is_bare && !(subject && *subject)))
        return false;
    *edit = (Edit){ mention->start - prefix, strlen(plan->old_branch), g_strdup(plan->new_branch),
                    mb_verdict_on_ref(file, mention, subject) };
    return true;
}

static Edit edit_mention(const MbBumpFile *file, const MbMention *mention)
{
    static MbPattern *branch_prefix;
    const MbBumpPlan *plan = file->plan;
    const MbToken *token = mention->token;
    Edit edit = { mention->start, strlen(token->text), NULL, NULL };
    if (token->kind == MB_TOKEN_BRANCH) {
        edit.text = g_strdup(plan->new_branch);
        edit.why = mb_verdict_on_ref(file, mention, mention->subject);
    } else if (edit_numbered_ref(file, mention, &edit)) {
        return edit;
    } else if (opens_line(plan) && mb_lessons_count_companion_steps(plan->lessons, mention) > 0) {
        const MbNumber next = { 2, { token->number.parts[0], token->number.parts[1] + 1 } };
        edit.text = mb_version_respell_padded(token->text, next, false);
        edit.why = mb_verdict_on_companion(file, mention);
    } else if (!g_str_equal(plan->from, plan->to) && mb_number_covers(line_of(plan->from), token->number)) {
        edit = edit_version(file, mention);
        if (edit.text && token->number.count == 2 &&
            mb_pattern_search(&branch_prefix, "(?i)\\b(?:branch-|release[/-])v?$", token->lead))
            edit.why = "it names a branch that stays";
    }
    return edit;
}

/* To raise only the floor of `>=1.4,<1.5` would leave a range that nothing satisfies. */
static bool is_capped(const MbBumpFile *file, const GPtrArray *mentions, guint index, const Edit *edit)
{
    static MbPattern *cap;
    g_autofree char *after = g_strndup(file->text + edit->start + edit->length, SHOWN_LIMIT);
    mb_pattern_builtin(&cap, "^[ ,]*(?:<(?<equal>=)?|(?<=,)) *(?<cap>\\d[\\d.]*)", MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = mb_pattern_match(cap, after, NULL);
    g_autofree char *bound = match ? mb_match_group(match, "cap") : NULL;
    const MbNumber number = mb_number_parse(bound, ".");
    if (!bound ||
        mb_number_precedes(mb_number_parse(edit->text, "."), (MbNumber){ 2, { number.parts[0], number.parts[1] } }))
        return false;
    if (!opens_line(file->plan))
        return !mb_number_precedes(mb_number_parse(edit->text, "."), number);
    const MbMention *next = index + 1 < mentions->len ? mentions->pdata[index + 1] : NULL;
    return !next || next->line != ((const MbMention *)mentions->pdata[index])->line ||
           mb_lessons_count_companion_steps(file->plan->lessons, next) < 2 ||
           !mb_number_precedes(mb_number_parse(edit->text, "."),
                               (MbNumber){ 2, { number.parts[0], number.parts[1] + 1 } });
}

static void add_left(GPtrArray *left, const MbBumpFile *file, const MbMention *mention, const char *why)
{
    const MbLeft *last = left->len > 0 ? left->pdata[left->len - 1] : NULL;
    if (last && last->line == mention->line && g_str_equal(last->path, file->path))
        return;
    const char *start = file->text + mention->start - MIN(mention->token->start, SHOWN_LIMIT / 2);
    g_autofree char *raw = g_strndup(start, MIN(strcspn(start, "\r\n"), (size_t)2 * SHOWN_LIMIT));
    g_autofree char *shown = mb_text_line(g_strstrip(raw));
    const MbLeft entry = { g_strdup(file->path), mention->line, mb_text_shorten(shown, SHOWN_LIMIT), why };
    g_ptr_array_add(left, g_memdup2(&entry, sizeof entry));
}

char *mb_bump_text(const MbBumpPlan *plan, const char *path, const char *text, const char *hold, GPtrArray *left)
{
    g_auto(GStrv) needles = mb_bump_list_needles(plan);
    const char *trunk = moves_refs(plan) && !find_branch_number(plan) ? plan->old_branch : NULL;
    g_autoptr(GPtrArray) mentions =
        mb_mentions_find(text, (MbMentionSearch){ (const char *const *)needles, .source_branch = trunk });
    const MbBumpFile file = mb_bump_file_read(plan, path, text, mentions);
    g_autoptr(GString) result = g_string_new(NULL);
    size_t done = 0;
    for (guint i = 0; i < mentions->len; i++) {
        const MbMention *mention = mentions->pdata[i];
        Edit edit = edit_mention(&file, mention);
        g_autofree char *replacement = edit.text;
        if (!replacement || edit.start < done)
            continue;
        if (hold)
            edit.why = hold;
        if (!edit.why && mention->token->kind == MB_TOKEN_NUMBER && is_capped(&file, mentions, i, &edit))
            edit.why = "its upper bound would shut the new version out";
        if (edit.why) {
            add_left(left, &file, mention, edit.why);
            continue;
        }
        g_string_append_len(result, text + done, (gssize)(edit.start - done));
        g_string_append(result, replacement);
        done = edit.start + edit.length;
    }
    g_string_append(result, text + done);
    if (hold || file.place != MB_PLACE_OWN)
        return g_strdup(result->str);
    return mb_version_parts_rewrite(plan->names, result->str, mb_number_parse(plan->from, "."),
                                    mb_number_parse(plan->to, "."));
}
