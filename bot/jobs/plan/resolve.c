/* Settles the clashes of a merge as far as rules/resolve can. */
#include "bot/jobs/plan/resolve.h"

#include "bot/git/chunks.h"
#include "bot/git/tree.h"
#include "bot/jobs/compat/manifests.h"
#include "bot/jobs/compat/past.h"
#include "bot/jobs/plan/learn.h"
#include "rules/compat/impose.h"
#include "rules/compat/rule.h"

enum {
    FILE_SIZE_LIMIT = 8 * 1024 * 1024,
    CLASH_LIMIT = 2000,
    COMMITS_WITH_PINS = 1000,
};

typedef struct {
    MbRepo *repo;
    const MbVersions *versions;
    MbResolution *resolution;
    const MbConfig *config;
    MbTip target;
    MbTip source;
    GPtrArray *bans; /* NULL until a manifest needs them */
} Job;

static void job_clear(Job *job)
{
    g_clear_pointer(&job->bans, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

void mb_resolution_free(MbResolution *resolution)
{
    if (!resolution)
        return;
    mb_merge_free(resolution->merge);
    g_ptr_array_unref(resolution->hunks);
    g_ptr_array_unref(resolution->settled);
    g_ptr_array_unref(resolution->partly_settled);
    g_free(resolution);
}

static bool leave(Job *job, const MbClash *clash, const char *why)
{
    mb_hunks_add(job->resolution->hunks, clash->path, 0, MB_UNSETTLED, why);
    return true;
}

static bool take_whole(Job *job, const MbClash *clash, MbEntry entry, MbCertainty certainty, const char *rule)
{
    mb_hunks_add(job->resolution->hunks, clash->path, 0, certainty, rule);
    mb_files_add(job->resolution->settled, clash->path, entry);
    return true;
}

/* A pin may be merged on an old branch before its rule is on the default branch, or be lifted after the rule has gone,
 * so the commits of both sides are asked too. */
static bool gather_bans(Job *job, GError **error)
{
    job->bans = g_ptr_array_new_with_free_func((GDestroyNotify)mb_ban_free);
    for (guint i = 0; i < job->config->compat.rules->len; i++) {
        const MbPinRule *rule = job->config->compat.rules->pdata[i];
        if (rule->ban && mb_pin_rule_covers_branch(rule, job->target.name))
            mb_bans_add(job->bans, rule->ban->text);
    }
    const MbRange brought = { .tip = job->source.tip, .hidden = { job->target.tip }, .limit = COMMITS_WITH_PINS };
    const MbRange own = { .tip = job->target.tip, .hidden = { job->source.tip }, .limit = COMMITS_WITH_PINS };
    return mb_pins_collect_bans(job->repo, brought, job->bans, error) &&
           mb_pins_collect_bans(job->repo, own, job->bans, error);
}

/* Settles a manifest once more, with the pins levelled, and replaces @text and @hunks if that is as sure. Merged
 * word by word, a lifted pin would bring the source's former cap into the target. */
static bool settle_pins(Job *job, MbConflictedFile file, char **text, GPtrArray *hunks, GError **error)
{
    const char *read_as = mb_manifests_read_as(job->config, file.path);
    if (!read_as || mb_lock_get_command(file.path, file.texts.target))
        return true;
    if (!job->bans && !gather_bans(job, error))
        return false;
    g_auto(GStrv) sides = mb_bans_level(job->bans, job->config->compat.aliases, read_as, file.texts);
    if (!sides)
        return true;
    file.texts = (MbTexts){ sides[0], sides[1], sides[2] };
    g_autoptr(GPtrArray) chunks = mb_chunks_merge(file.texts, error);
    if (!chunks)
        return false;
    file.chunks = chunks;

    g_autoptr(GPtrArray) levelled = mb_hunks_new();
    mb_hunks_add(levelled, file.path, 0, MB_CERTAIN,
                 "a pin goes into the target's own range, and is lifted only there");
    g_autofree char *merged = mb_chunks_join_clean(chunks);
    if (!merged)
        merged = mb_file_settle(job->versions, &file, levelled);
    if (merged && mb_hunks_certainty(levelled) <= mb_hunks_certainty(hunks)) {
        g_free(*text);
        *text = g_steal_pointer(&merged);
        g_ptr_array_set_size(hunks, 0);
        g_ptr_array_extend_and_steal(hunks, g_steal_pointer(&levelled));
    }
    return true;
}

static bool settle_content(Job *job, const MbClash *clash, MbTexts texts, bool takes_union, GError **error)
{
    g_autoptr(GPtrArray) chunks = mb_chunks_merge(texts, error);
    if (!chunks)
        return false;
    const MbConflictedFile file = { clash->path, texts, clash->base.mode == MB_MODE_ABSENT, chunks, takes_union };
    g_autoptr(GPtrArray) hunks = mb_hunks_new();
    g_autofree char *text = mb_file_settle(job->versions, &file, hunks);
    if (!takes_union && !settle_pins(job, file, &text, hunks, error))
        return false;

    bool has_progress = false;
    for (guint i = 0; i < hunks->len; i++)
        has_progress |= ((const MbHunk *)hunks->pdata[i])->certainty != MB_UNSETTLED;
    MbEntry entry = { .mode = clash->target.mode == clash->base.mode ? clash->source.mode : clash->target.mode };
    if (text && has_progress) {
        if (!mb_text_file_write(job->repo, text, &entry.id, error))
            return false;
        bool is_whole = mb_hunks_certainty(hunks) != MB_UNSETTLED;
        mb_files_add(is_whole ? job->resolution->settled : job->resolution->partly_settled, clash->path, entry);
    }
    g_ptr_array_extend_and_steal(job->resolution->hunks, g_steal_pointer(&hunks));
    return true;
}

static char *read_side(MbRepo *repo, MbEntry entry, GError **error)
{
    return entry.mode == MB_MODE_ABSENT ? g_strdup("") : mb_text_file_read(repo, entry, FILE_SIZE_LIMIT, error);
}

static bool settle_text(Job *job, const MbClash *clash, bool takes_union, GError **error)
{
    g_autofree char *base = read_side(job->repo, clash->base, error);
    g_autofree char *target = base ? read_side(job->repo, clash->target, error) : NULL;
    g_autofree char *source = target ? read_side(job->repo, clash->source, error) : NULL;
    if (!source)
        return false;
    const MbTexts texts = { base, target, source };
    if (clash->kind == MB_CLASH_CONTENT)
        return settle_content(job, clash, texts, takes_union, error);

    bool mode_changed = clash->target.mode != clash->base.mode && clash->source.mode != clash->base.mode;
    if (mode_changed || !mb_file_settle_deletion(job->versions, clash->path, texts, job->resolution->hunks))
        return leave(job, clash, clash->reason);
    mb_files_add(job->resolution->settled, clash->path, (MbEntry){ 0 });
    return true;
}

static bool settle(Job *job, const MbClash *clash, GError **error)
{
    MbPathRule rule = mb_config_path_rule(job->config, clash->path);
    if (rule == MB_PATH_NEVER || clash->kind == MB_CLASH_LAYOUT)
        return leave(job, clash, rule == MB_PATH_NEVER ? "forward.paths says: never" : clash->reason);
    if (rule == MB_PATH_TARGET)
        return take_whole(job, clash, clash->target, MB_CERTAIN, "forward.paths says: target");
    if (rule == MB_PATH_SOURCE)
        return take_whole(job, clash, clash->source, MB_CERTAIN, "forward.paths says: source");
    if (clash->kind == MB_CLASH_SUBMODULE) /* its history, which could tell more, is in another repository */
        return take_whole(job, clash, clash->target, MB_LIKELY, "both sides moved a submodule; the target's stays");
    if (clash->kind == MB_CLASH_BINARY)
        return leave(job, clash, clash->reason);

    g_autoptr(GError) fault = NULL;
    settle_text(job, clash, rule == MB_PATH_UNION, &fault);
    if (!fault)
        return true;
    /* A file that is too large, or that a partial copy lacks, is for a person like any other. */
    g_autofree char *why = g_strdup_printf("%s; %s", clash->reason, fault->message);
    if (fault->code == MB_ERROR_CONFIG || clash->kind == MB_CLASH_DELETED)
        return leave(job, clash, why);
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

static bool settle_all(MbRepo *repo, const MbConfig *config, MbTip target, MbTip source, MbResolution *resolution,
                       GError **error)
{
    const GPtrArray *clashes = resolution->merge->clashes;
    bool tries = config->forward.resolve != MB_RESOLVE_OFF && clashes->len <= CLASH_LIMIT;
    g_autoptr(MbVersions) versions = tries ? mb_learn_ends(repo, config, target, source, error) : NULL;
    if (tries && (!versions || !mb_learn_steps(repo, target, source, versions, error)))
        return false;
    g_auto(Job) job = { repo, versions, resolution, config, target, source, NULL };
    for (guint i = 0; i < clashes->len; i++) {
        const MbClash *clash = clashes->pdata[i];
        const char *why = clashes->len > CLASH_LIMIT ? "more than 2,000 files conflict" : clash->reason;
        if (!(tries ? settle(&job, clash, error) : leave(&job, clash, why)))
            return false;
    }
    return true;
}

MbResolution *mb_resolve(MbRepo *repo, const MbConfig *config, MbMerge *merge, MbTip target, MbTip source,
                         GError **error)
{
    g_autoptr(MbResolution) resolution = g_new(MbResolution, 1);
    *resolution = (MbResolution){ merge, MB_CERTAIN, MB_NO_OID, mb_hunks_new(), mb_files_new(), mb_files_new() };
    if (merge->clashes->len > 0 && !settle_all(repo, config, target, source, resolution, error))
        return NULL;

    resolution->certainty = merge->doubt ? MB_UNSETTLED : mb_hunks_certainty(resolution->hunks);
    if (merge->clashes->len > 0 && config->forward.resolve == MB_RESOLVE_PROPOSE)
        resolution->certainty = MAX(resolution->certainty, MB_LIKELY);
    if (resolution->certainty != MB_UNSETTLED &&
        !mb_tree_edit(repo, merge->tree, resolution->settled, &resolution->tree, error))
        return NULL;
    return g_steal_pointer(&resolution);
}
