/* Puts a change of pins into words, and offers it. */
#include "bot/jobs/compat/private.h"
#include "bot/jobs/deliver.h"
#include "rules/text.h"

enum {
    SLUG_LIMIT = 40,
    DIGEST_LENGTH = 6,
    SUBJECT_LIMIT = 120,
    NOTE_LENGTH_LIMIT = 300,
    NOTES_IN_BODY = 100,
    NOTES_IN_REASON = 10,
};

/* `jax>=1` and `jax==1` must not share a head, so a digest stands in for what a branch's name cannot hold. */
static char *slug_of(const char *topic)
{
    static MbPattern *unfit;
    mb_pattern_builtin(&unfit, "(?:[^A-Za-z0-9.]|(?<![A-Za-z0-9])\\.|\\.(?![A-Za-z0-9]))++", MB_PATTERN_SEARCH);
    g_autofree char *plain = mb_pattern_replace(unfit, topic, "-");
    if (g_str_equal(plain, topic) && strlen(plain) <= SLUG_LIMIT)
        return g_steal_pointer(&plain);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, topic, -1);
    return g_strdup_printf("%.*s-%.*s", SLUG_LIMIT, plain + strspn(plain, "-"), DIGEST_LENGTH, digest);
}

MbProposal *mb_pins_observe(MbProject *project, const char *kind, const char *topic, MbTip target, bool expects_none,
                            GError **error)
{
    g_autofree char *slug = slug_of(topic ? topic : "");
    g_autofree char *head = g_strconcat(MB_BOT_BRANCH_PREFIX, kind, "/", slug, topic ? "--" : "", target.name, NULL);
    return mb_proposal_observe(project,
                               (MbProposalQuery){ head, target.name, target.tip, target.tip, "", expects_none }, error);
}

static char *tell(const MbPinNote *note)
{
    g_autofree char *text = note->line    ? g_strdup_printf("%s:%u: %s", note->path, note->line, note->text)
                            : *note->path ? g_strconcat(note->path, ": ", note->text, NULL)
                                          : g_strdup(note->text);
    g_autofree char *line = mb_text_line(text);
    return mb_text_shorten(line, NOTE_LENGTH_LIMIT);
}

static void append_notes(GString *out, const GPtrArray *notes, guint limit, const char *separator)
{
    for (guint i = 0; i < MIN(notes->len, limit); i++) {
        g_autofree char *line = tell(notes->pdata[i]);
        g_string_append_printf(out, "%s%s", out->len > 0 ? separator : "", line);
    }
    if (notes->len > limit)
        g_string_append_printf(out, "%sand %u more", separator, notes->len - limit);
}

static void append_section(GString *body, const char *heading, const GPtrArray *notes)
{
    if (notes->len == 0)
        return;
    g_autoptr(GString) lines = g_string_new(NULL);
    append_notes(lines, notes, NOTES_IN_BODY, "\n");
    g_autofree char *block = mb_text_block("text", lines->str);
    g_string_append_printf(body, "\n### %s\n\n%s", heading, block);
}

static void append_code(GString *body, const char *before, const char *text)
{
    g_autofree char *code = text ? mb_text_code(text) : NULL;
    if (code)
        g_string_append_printf(body, "%s%s", before, code);
}

static char *write_body(const MbPins *pins, MbPinWords words)
{
    GString *body = g_string_new(NULL);
    g_autofree char *opening = words.opening ? mb_text_prose(words.opening) : NULL;
    if (opening)
        g_string_append_printf(body, "%s\n\n", opening);
    for (guint i = 0; words.rules && i < words.rules->len; i++) {
        const MbPinRule *rule = words.rules->pdata[i];
        append_code(body, "- ", rule->ban ? rule->ban->text : rule->value);
        append_code(body, ", for the CUDA driver ", rule->kind == MB_PIN_CUDA_DRIVER ? rule->value : NULL);
        append_code(body, ", while a range admits ", rule->when ? rule->when->text : NULL);
        append_code(body, ": ", rule->reason);
        if (rule->link) /* checked to hold nothing that ends an autolink */
            g_string_append_printf(body, " (<%s>)", rule->link);
        append_code(body, ", to be reviewed on ", rule->review);
        g_string_append_c(body, '\n');
    }
    append_section(body, "Edits", pins->edits);
    append_section(body, "Not pinned: these lines clash with a rule", pins->clashes);
    append_section(body, "To edit by hand", pins->obstacles);
    append_section(body, "Lock files to refresh on this branch", pins->locks);
    append_section(body, "Remarks", pins->remarks);
    return g_string_free(body, false);
}

static char *write_message(const char *title, const MbPins *pins, MbPinWords words)
{
    g_autoptr(GString) message = g_string_new(title);
    g_autoptr(GString) trailers = g_string_new(NULL);
    g_string_append_c(message, '\n');
    for (guint i = 0; words.rules && i < words.rules->len; i++) {
        const MbPinRule *rule = words.rules->pdata[i];
        g_autofree char *reason = rule->reason ? mb_text_line(rule->reason) : NULL;
        if (reason)
            g_string_append_printf(message, "\n%s: %s\n", rule->value, reason);
        if (rule->ban)
            g_string_append_printf(trailers, MB_BAN_TRAILER "%s\n", rule->ban->text);
    }
    append_notes(message, pins->edits, NOTES_IN_BODY, "\n");
    g_string_append_printf(message, "\n\n%s", trailers->str);
    return mb_text_inert(message->str);
}

static char *write_reason(const MbPins *pins)
{
    GString *reason = g_string_new(NULL);
    if (pins->has_changed)
        g_string_printf(reason, "%u edit%s", pins->edits->len, pins->edits->len == 1 ? "" : "s");
    else if (pins->clashes->len == 0 && !pins->is_obstructed)
        g_string_assign(reason, "nothing to change");
    const GPtrArray *const kinds[] = { pins->clashes, pins->obstacles, pins->locks, pins->remarks };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        append_notes(reason, kinds[i], NOTES_IN_REASON, "; ");
    return g_string_free(reason, false);
}

bool mb_pins_offer(MbProposal *proposal, const MbPins *pins, MbPinWords words, MbResult *result, GError **error)
{
    g_autofree char *reason = write_reason(pins);
    if (!pins->has_changed) {
        bool is_stuck = pins->clashes->len > 0 || pins->is_obstructed;
        mb_result_set(result, is_stuck ? MB_STATUS_CONFLICT : MB_STATUS_UP_TO_DATE, MB_NO_OID, "%s", reason);
        return proposal->has_people || mb_proposal_withdraw(proposal, "Closed: nothing is left to change.", error);
    }

    g_autofree char *line = mb_text_line(words.subject);
    g_autofree char *subject = mb_text_shorten(line, SUBJECT_LIMIT);
    g_autofree char *escaped = mb_text_prose(subject);
    g_autofree char *target = mb_text_name(proposal->target);
    g_autofree char *title = g_strdup_printf("%s %s on %s " MB_PINS_MARK, words.verb, escaped, target);
    g_autofree char *plain = g_strdup_printf("%s %s on %s " MB_PINS_MARK, words.verb, subject, proposal->target);
    g_autofree char *body = write_body(pins, words);
    g_autofree char *message = write_message(plain, pins, words);
    bool lands = words.may_land && !proposal->has_people;
    const MbChange change = { .certainty = lands ? MB_CERTAIN : MB_LIKELY,
                              .source = proposal->target,
                              .source_tip = proposal->target_tip,
                              .tree = pins->tree,
                              .title = title,
                              .body = body,
                              .message = message,
                              .reason = reason };
    return mb_deliver(proposal, &change, result, error);
}
