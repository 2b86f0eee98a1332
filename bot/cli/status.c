/* `mergebot status`. */
#include "bot/jobs/status.h"

#include <stdio.h>

#include "bot/cli/drawing.h"
#include "bot/cli/output.h"
#include "rules/compat/rule.h"

enum {
    GAP = 2, /* between columns */
    MINUTE = 60,
    HOUR = 60 * MINUTE,
};

static const MbLook ci_looks[] = {
    [MB_CI_NONE] = { "none", MB_INK_FAINT },
    [MB_CI_GREEN] = { "green", MB_INK_GOOD },
    [MB_CI_PENDING] = { "pending", MB_INK_PENDING },
    [MB_CI_RED] = { "red", MB_INK_BAD },
};

static const char *const rule_words[] = {
    [MB_PIN_BLOCK] = "block",
    [MB_PIN_CUDA_DRIVER] = "cuda-driver",
    [MB_PIN_TESTED] = "tested",
    [MB_PIN_COOLDOWN] = "cooldown",
};

typedef struct {
    size_t name;
    size_t version;
    size_t release;
} Widths;

static const char *state_of(const MbLiveBranch *branch)
{
    return branch->link->state == MB_STATE_FROZEN ? "frozen" : "open";
}

static const char *version_of(const MbLiveBranch *branch)
{
    return branch->version ? branch->version : "-";
}

static const char *flow_of(const MbOverview *overview)
{
    if (overview->is_by_hand)
        return "cherry-pick";
    if (overview->chain->flow == MB_FLOW_DETECT)
        return "unknown";
    return overview->chain->flow == MB_FLOW_TO_LAST ? "to-last" : "chain";
}

static char *describe_release(const MbLiveBranch *branch)
{
    guint count = branch->commits_since_release;
    if (!branch->release || count == 0)
        return g_strdup(branch->release ? branch->release : "no release");
    return g_strdup_printf("%s + %u commit%s", branch->release, count, mb_plural(count));
}

static char *describe_age(int64_t since)
{
    int64_t seconds = MAX(g_get_real_time() / G_USEC_PER_SEC - since, MINUTE);
    int64_t count = seconds / MINUTE;
    const char *unit = "minute";
    if (seconds >= 2 * MB_DAY) {
        count = seconds / MB_DAY;
        unit = "day";
    } else if (seconds >= HOUR) {
        count = seconds / HOUR;
        unit = "hour";
    }
    return g_strdup_printf("%" G_GINT64_FORMAT " %s%s", count, unit, mb_plural(count));
}

static void draw_branch(const MbLiveBranch *branch, Widths widths)
{
    g_autofree char *release = describe_release(branch);
    printf("o ");
    mb_draw(MB_INK_BOLD, widths.name + GAP, "%s", branch->link->name);
    mb_draw(branch->link->state == MB_STATE_FROZEN ? MB_INK_PENDING : MB_INK_PLAIN, strlen("frozen") + GAP, "%s",
            state_of(branch));
    mb_draw(MB_INK_PLAIN, widths.version + GAP, "%s", version_of(branch));
    mb_draw(MB_INK_PLAIN, branch->knows_ci ? widths.release + GAP : 0, "%s", release);
    if (branch->knows_ci)
        mb_draw(ci_looks[branch->ci].ink, 0, "CI %s", ci_looks[branch->ci].word);
    putchar('\n');
}

/* A rail leads down to the next row; an arrow leads round it. */
static void draw_lag(const MbLag *lag, bool leads_to_next)
{
    const MbLook look = mb_lag_get_look(lag);
    if (leads_to_next)
        printf("|   ");
    else
        mb_draw(MB_INK_PLAIN, 0, "`-> %s  ", lag->target);
    mb_draw(look.ink, 0, "%s", look.word);
    if (lag->state != MB_LAG_UP_TO_DATE) {
        g_autofree char *age = describe_age(lag->since);
        printf("  %u commit%s for %s\n%s   ", lag->commits, mb_plural(lag->commits), age, leads_to_next ? "|" : " ");
        mb_lag_draw_cause(lag);
    }
    printf(leads_to_next ? "\nv\n" : "\n\n");
}

static void draw_rule(const MbOverview *overview, const MbPinRule *rule)
{
    g_autoptr(GString) names = g_string_new(NULL);
    guint count = 0;
    for (guint i = 0; i < overview->live->len; i++) {
        const MbLiveBranch *branch = overview->live->pdata[i];
        if (g_ptr_array_find(branch->rules, rule, NULL))
            g_string_append_printf(names, "%s%s", count++ ? ", " : "", branch->link->name);
    }
    if (count == 0)
        return;
    mb_draw(MB_INK_PENDING, 0, "%s %s", rule_words[rule->kind], rule->value);
    mb_draw(MB_INK_PLAIN, 0, " on %s", count < overview->live->len ? names->str : "every live branch");
    if (rule->reason)
        mb_draw(MB_INK_PLAIN, 0, ": %s", rule->reason);
    putchar('\n');
}

static Widths measure(const GPtrArray *live)
{
    Widths widths = { 0 };
    for (guint i = 0; i < live->len; i++) {
        const MbLiveBranch *branch = live->pdata[i];
        g_autofree char *release = describe_release(branch);
        widths.name = MAX(widths.name, mb_draw_measure(branch->link->name));
        widths.version = MAX(widths.version, mb_draw_measure(version_of(branch)));
        widths.release = MAX(widths.release, mb_draw_measure(release));
    }
    return widths;
}

static void draw_closed(const GPtrArray *closed)
{
    if (closed->len == 0)
        return;
    mb_draw(MB_INK_FAINT, 0, "%u closed: %s", closed->len, (const char *)closed->pdata[0]);
    if (closed->len > 1)
        mb_draw(MB_INK_FAINT, 0, " to %s", (const char *)closed->pdata[closed->len - 1]);
    printf("\n\n");
}

static void draw(const MbOverview *overview, const GPtrArray *rules)
{
    const GPtrArray *live = overview->live;
    const Widths widths = measure(live);
    draw_closed(overview->closed);
    for (guint i = 0; i < live->len; i++) {
        const MbLiveBranch *branch = live->pdata[i];
        const MbLiveBranch *next = i + 1 < live->len ? live->pdata[i + 1] : NULL;
        draw_branch(branch, widths);
        if (branch->lag) {
            draw_lag(branch->lag, next && g_str_equal(next->link->name, branch->lag->target));
            continue;
        }
        if (branch->doubt)
            mb_draw(MB_INK_BAD, 0, "?   %s", branch->doubt);
        printf(branch->doubt ? "\n\n" : "\n");
    }
    for (guint i = 0; i < rules->len; i++)
        draw_rule(overview, rules->pdata[i]);
    if (overview->chain->links->len == 0)
        printf("No version branch was found; branches.pattern or branches.list can name them.");
    else if (overview->is_by_hand)
        printf("The project cherry-picks, so nothing waits to be merged; branches.flow overrides that.");
    else if (overview->is_in_step)
        mb_draw(MB_INK_GOOD, 0, "The chain is in step.");
    else
        mb_draw(MB_INK_BAD, 0, "The chain is not in step.");
    putchar('\n');
}

static json_t *branch_to_json(const MbLiveBranch *branch)
{
    json_t *blocks = json_array();
    for (guint i = 0; i < branch->rules->len; i++) {
        const MbPinRule *rule = branch->rules->pdata[i];
        json_array_append_new(blocks, json_pack("{s:s, s:o, s:o}", "kind", rule_words[rule->kind], "value",
                                                mb_output_text(rule->value), "reason", mb_output_text(rule->reason)));
    }
    json_t *object = json_object();
    json_object_set_new(object, "name", mb_output_text(branch->link->name));
    json_object_set_new(object, "commit", json_string(branch->link->tip.hex));
    json_object_set_new(object, "state", json_string(state_of(branch)));
    json_object_set_new(object, "version", mb_output_text(branch->version));
    json_object_set_new(object, "release", mb_output_text(branch->release));
    json_object_set_new(object, "commits_since_release",
                        branch->release ? json_integer(branch->commits_since_release) : json_null());
    json_object_set_new(object, "ci", mb_output_text(branch->knows_ci ? ci_looks[branch->ci].word : NULL));
    json_object_set_new(object, "blocks", blocks);
    json_object_set_new(object, "forward", mb_lag_to_json(branch->lag));
    json_object_set_new(object, "doubt", mb_output_text(branch->doubt));
    return object;
}

static void add_json(json_t *output, const MbOverview *overview)
{
    json_t *branches = json_array();
    for (guint i = 0; i < overview->live->len; i++)
        json_array_append_new(branches, branch_to_json(overview->live->pdata[i]));
    json_object_set_new(output, "in_step", json_boolean(overview->is_in_step));
    json_object_set_new(output, "flow", json_string(flow_of(overview)));
    json_object_set_new(output, "branches", branches);
    json_object_set_new(output, "closed", mb_output_texts(overview->closed));
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    MbProject *project = mb_invocation_open_to_read(invocation, error);
    g_autoptr(MbOverview) overview = project ? mb_overview_observe(project, error) : NULL;
    if (!overview)
        return MB_EXIT_FAILED;
    if (invocation->json)
        add_json(invocation->output, overview);
    else
        draw(overview, project->config->compat.rules);
    return overview->is_in_step ? MB_EXIT_DONE : MB_EXIT_NEEDS_PERSON;
}

const MbCommand mb_command_status = {
    .name = "status",
    .arguments = "",
    .summary = "Draw the chain, and what has not gone forward yet",
    .examples = "  mergebot status                 exits 0 if the chain is in step, 1 if not\n"
                "  mergebot --repo acme/app status --json",
    .run = run,
};
