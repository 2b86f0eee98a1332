/* The merge gate. */
#include "bot/jobs/comment.h"
#include "bot/jobs/gate/look.h"
#include "bot/jobs/heads.h"
#include "rules/marker.h"
#include "rules/text.h"

#define WHAT "merge a pull request"

static void add_refusal(GPtrArray *lacks, const char *lead, const MbAnswer *answer)
{
    g_autofree char *reason = mb_text_code(answer->reason ? answer->reason : "no reason given");
    mb_reasons_add(lacks, "%s: %s", lead, reason);
}

/* The words hold whoever merged: after a fault, the bot does not know that it was its own call. */
static bool end_as_merged(MbLook *look, MbOid commit, GError **error)
{
    g_autofree char *asker = mb_text_code(look->memory->wish.asker);
    look->pull->state = MB_PULL_MERGED;
    look->outcome.wants_sync = true;
    char *ending = mb_oid_is_set(commit) ? g_strdup_printf("**Merged** as %s. %s had asked for it.", commit.hex, asker)
                                         : g_strdup("**Merged.**");
    return mb_look_end_wish(look, ending, error);
}

static bool end_as_closed(MbLook *look, GError **error)
{
    const char *label = mb_names_find(look->pull->labels, look->project->config->gate.label);
    return (!label || mb_forge_remove_label(look->project->forge, look->pull, label, error)) &&
           mb_look_end_wish(look, g_strdup("**Not merging:** it was closed."), error);
}

/* The forge's verdict can take seconds, in which someone may have said /hold. */
static bool check_unchanged(MbLook *look, const MbPull *now, GError **error)
{
    const MbPull *seen = look->pull;
    g_autoptr(GPtrArray) comments = mb_forge_list_comments(look->project->forge, now, error);
    if (!comments)
        return false;
    const char *label = look->project->config->gate.label;
    look->outcome.has_changed =
        now->state != MB_PULL_OPEN || now->is_draft || !mb_oid_equal(now->head_commit, seen->head_commit) ||
        !g_str_equal(now->base, seen->base) || mb_hold_find_label(look->project->config, now) ||
        mb_look_has_unheard(look, comments) || (!look->memory->wish.comment && !mb_names_find(now->labels, label));
    return true;
}

/* No event tells when the forge has made up its mind, so the job has to be tried again. */
static bool fail_undecided(const MbLook *look, GError **error)
{
    return mb_fail(error, MB_ERROR_NETWORK, "the forge has not finished checking pull request #%" G_GINT64_FORMAT,
                   look->pull->number);
}

static bool ask_forge(MbLook *look, MbMethod method, bool queues, GPtrArray *lacks, GError **error)
{
    MbForge *forge = look->project->forge;
    const MbPull *pull = look->pull;
    g_auto(MbAnswer) answer = { 0 };
    if (queues ? !mb_forge_enqueue_pull(forge, pull, pull->head_commit, &answer, error)
               : !mb_forge_merge_pull_by(forge, pull, method, &answer, error))
        return false;
    if (answer.kind == MB_ANSWER_MOVED) {
        g_autoptr(MbPull) now = mb_forge_get_pull(forge, pull->number, false, error);
        return now && check_unchanged(look, now, error) && (look->outcome.has_changed || fail_undecided(look, error));
    }
    if (answer.kind != MB_ANSWER_DONE) {
        add_refusal(lacks, "The forge, which refuses", &answer);
        return true;
    }
    if (!queues) {
        look->hooks.record(look->hooks.data, WHAT, "merged", answer.commit.hex, pull->url);
        return end_as_merged(look, answer.commit, error);
    }
    look->memory->queued = pull->head_commit;
    look->hooks.record(look->hooks.data, WHAT, "waiting", "it is in the merge queue", pull->url);
    return true;
}

static bool catch_up(const MbLook *look, GPtrArray *lacks, GError **error)
{
    g_auto(MbAnswer) answer = { 0 };
    if (!mb_remote_fetch(look->project->remote, error) || !mb_update_pull(look->project, look->pull, &answer, error))
        return false;
    if (answer.kind == MB_ANSWER_DONE)
        mb_reasons_add(lacks, "The update of its branch, which mergebot has started, and the checks of that.");
    else
        add_refusal(lacks, "Its branch to be brought up to date, which mergebot cannot do", &answer);
    return true;
}

static bool merge_if_ready(MbLook *look, MbMethod method, const MbProtection *rules, GPtrArray *lacks, GError **error)
{
    g_autoptr(MbPull) now = mb_forge_get_pull(look->project->forge, look->pull->number, true, error);
    if (!now || !check_unchanged(look, now, error))
        return false;
    if (look->outcome.has_changed)
        return true;
    bool queues = rules->rules & MB_RULE_MERGE_QUEUE;
    switch (now->readiness) {
    case MB_READINESS_READY:
        return ask_forge(look, method, queues, lacks, error);
    case MB_READINESS_BLOCKED: {
        if (queues) /* the forge may call it blocked by the queue itself, which never takes what the rules forbid */
            return ask_forge(look, method, queues, lacks, error);
        g_autofree char *wait = mb_protection_describe_wait(rules);
        g_autofree char *words = mb_text_prose(wait);
        mb_reasons_add(lacks, "The forge, which is not yet satisfied. The branch asks for %s.", words);
        return true;
    }
    case MB_READINESS_BEHIND:
        return catch_up(look, lacks, error);
    case MB_READINESS_CONFLICT:
        mb_reasons_add(lacks, "Its conflicts with the base to be resolved.");
        return true;
    case MB_READINESS_DRAFT:
    case MB_READINESS_UNKNOWN:
        break;
    }
    return fail_undecided(look, error);
}

/* A head goes into the queue once: one that the queue has thrown out would fail there again and again. */
static bool pursue_wish(MbLook *look, GPtrArray *lacks, GError **error)
{
    g_auto(MbProtection) rules = { 0 };
    MbMethod method = MB_METHOD_AUTO;
    if (!mb_look_find_lacks(look, lacks, &method, &rules, error))
        return false;
    if (lacks->len > 0)
        return mb_look_leave_queue(look, error);
    return mb_oid_equal(look->memory->queued, look->pull->head_commit) ||
           merge_if_ready(look, method, &rules, lacks, error);
}

/* Returns NULL where there is nothing to say. */
static char *describe(const MbLook *look, const GPtrArray *lacks)
{
    const MbGateMemory *memory = look->memory;
    g_autoptr(GString) text = g_string_new(NULL);
    if (memory->wish.asker) {
        g_autofree char *asker = mb_text_code(memory->wish.asker);
        g_string_printf(text, "**Waiting** to merge %s, at the request of %s. It waits for:\n", memory->wish.head.hex,
                        asker);
        for (guint i = 0; i < lacks->len; i++)
            g_string_append_printf(text, "\n- %s", (const char *)lacks->pdata[i]);
        if (lacks->len == 0)
            g_string_append(text, "\n- The merge queue. Should it drop out of that, `/merge` puts it back.");
        return g_strdup(text->str);
    }
    for (guint i = 0; i < memory->holders->len; i++) {
        g_autofree char *name = mb_text_code(memory->holders->pdata[i]);
        g_string_append_printf(text, "**On hold** at the request of %s, until an `/unhold`.\n\n", name);
    }
    if (memory->ending)
        g_string_append(text, memory->ending);
    if (text->len == 0 && memory->has_comment)
        g_string_append(text, "No `/hold` is in force.");
    return text->len > 0 ? g_strdup(text->str) : NULL;
}

static bool tell(MbLook *look, const char *text, GError **error)
{
    look->memory->has_comment |= text != NULL;
    return !text || mb_comment_keep(look->project->forge, look->pull, text, MB_GATE_MARKER, error);
}

/* The bot puts its own pull requests into the queue without a wish. */
static bool dequeue_own(const MbLook *look, GError **error)
{
    MbForge *forge = look->project->forge;
    g_auto(MbProtection) rules = { 0 };
    return mb_forge_read_protection(forge, look->pull->base, false, &rules, error) &&
           (!(rules.rules & MB_RULE_MERGE_QUEUE) || mb_forge_dequeue_pull(forge, look->pull, error));
}

static bool judge(MbLook *look, GPtrArray *lacks, GError **error)
{
    MbGateMemory *memory = look->memory;
    const MbPull *pull = look->pull;
    if (pull->state == MB_PULL_MERGED)
        g_ptr_array_set_size(memory->holders, 0);
    memory->has_hold_label = mb_hold_find_label(look->project->config, pull) != NULL;
    if (pull->state != MB_PULL_OPEN)
        return !memory->wish.asker || (pull->state == MB_PULL_MERGED ? end_as_merged(look, pull->merge_commit, error)
                                                                     : end_as_closed(look, error));
    if (mb_gate_memory_is_held(memory) && mb_pull_has_head(pull, MB_BOT_BRANCH_PREFIX) && !dequeue_own(look, error))
        return false;
    return mb_look_review_wish(look, error) &&
           (!memory->wish.asker || (mb_look_save(look, error) && mb_repo_use_scratch(look->project->repo, error) &&
                                    pursue_wish(look, lacks, error)));
}

static bool run(MbLook *look, int64_t number, GError **error)
{
    bool has_heard = false;
    g_autoptr(GPtrArray) lacks = g_ptr_array_new_with_free_func(g_free);
    if (!mb_look_read(look, number, error) || !mb_look_hear(look, &has_heard, error) ||
        (has_heard && !mb_look_read(look, number, error)) || !judge(look, lacks, error))
        return false;
    g_autofree char *text = look->outcome.has_changed ? NULL : describe(look, lacks);
    return tell(look, text, error) && mb_look_save(look, error);
}

bool mb_gate_look(MbProject *project, const MbChain *chain, int64_t number, MbGateMemory *memory, MbGateHooks hooks,
                  MbGateOutcome *outcome, GError **error)
{
    g_auto(MbLook) look = { .project = project,
                            .chain = chain,
                            .memory = memory,
                            .hooks = hooks,
                            .rights = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            .updates = g_ptr_array_new_with_free_func(g_free),
                            .current = g_ptr_array_new_with_free_func(g_free) };
    bool was_held = mb_gate_memory_is_held(memory);
    g_autoptr(GError) fault = NULL;
    if (run(&look, number, &fault)) {
        look.outcome.wants_sync |=
            was_held && !mb_gate_memory_is_held(memory) && mb_pull_has_head(look.pull, MB_BOT_BRANCH_PREFIX);
        *outcome = look.outcome;
        return true;
    }
    if (fault->code != MB_ERROR_CONFIG || !look.pull) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    hooks.record(hooks.data, WHAT, "failed", fault->message, look.pull->url);
    g_autofree char *reason = mb_text_prose(fault->message);
    g_autofree char *text = g_strconcat("**mergebot cannot go on here:** ", reason, NULL);
    return tell(&look, text, error) && mb_look_save(&look, error);
}
