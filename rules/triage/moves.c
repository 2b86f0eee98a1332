/* Compares what two runs installed. */
#include "rules/triage/moves.h"

#include "rules/pattern.h"
#include "rules/triage/log_private.h"
#include "rules/versions/ban.h"

static void move_free(void *data)
{
    MbMove *move = data;
    g_free(move->name);
    g_free(move->old_version);
    g_free(move->new_version);
    g_free(move->why);
    g_free(move);
}

static void add_move(GPtrArray *moves, const MbUpload *change, bool is_from_uploads)
{
    if (change->previous && mb_version_compare(change->scheme, change->previous, change->version) == 0)
        return;
    const MbMove move = { change->scheme,
                          g_strdup(change->name),
                          g_strdup(change->previous),
                          g_strdup(change->version),
                          is_from_uploads,
                          NULL };
    g_ptr_array_add(moves, g_memdup2(&move, sizeof move));
}

static bool is_from_checkout(const MbInstalled *package)
{
    static MbPattern *commit;
    return package->is_local || mb_pattern_search(&commit, "[+.]g[0-9a-f]{7}", package->version);
}

static const MbInstalled *find(const MbRunLog *log, const MbUpload *upload)
{
    return log ? mb_run_log_find_installed(log, upload->scheme, upload->name) : NULL;
}

/* An installer takes neither a pre-release nor a fix to an older series unasked. */
static bool is_taken(const MbUpload *upload)
{
    MbScheme scheme = upload->scheme;
    if (!mb_version_is_valid(scheme, upload->version) || mb_version_is_prerelease(scheme, upload->version))
        return false;
    return !upload->previous || (mb_version_is_valid(scheme, upload->previous) &&
                                 mb_version_compare(scheme, upload->version, upload->previous) > 0);
}

/* Lends the lowest (@side -1) or highest (1) upload of a package that an installer would take, or NULL. */
static const MbUpload *find_upload(const MbDiagnosisFacts *facts, MbScheme scheme, const char *name, int side)
{
    const MbUpload *best = NULL;
    for (size_t i = 0; i < facts->upload_count; i++) {
        const MbUpload *upload = &facts->uploads[i];
        if (upload->scheme == scheme && g_str_equal(upload->name, name) && is_taken(upload) &&
            (!best || mb_version_compare(scheme, upload->version, best->version) == side))
            best = upload;
    }
    return best;
}

/* What a log shows of a package outweighs the registry. */
static void add_upload(GPtrArray *moves, const MbDiagnosisFacts *facts, MbUpload upload)
{
    const MbInstalled *before = find(facts->green, &upload);
    const MbInstalled *after = find(facts->red, &upload);
    if (after &&
        (before || is_from_checkout(after) || mb_version_compare(upload.scheme, after->version, upload.version) != 0))
        return;
    /* A green run that stayed behind the newest release is pinned, and would not have taken this one either. */
    if (before && upload.previous && mb_version_compare(upload.scheme, before->version, upload.previous) != 0)
        return;
    add_move(moves, &upload, true);
}

GPtrArray *mb_moves_find(const MbDiagnosisFacts *facts)
{
    GPtrArray *moves = g_ptr_array_new_with_free_func(move_free);
    const GPtrArray *installed = mb_run_log_get_installed(facts->red);
    for (guint i = 0; facts->green && i < installed->len; i++) {
        const MbInstalled *after = installed->pdata[i];
        const MbInstalled *before = mb_run_log_find_installed(facts->green, after->scheme, after->name);
        if (before && !is_from_checkout(after))
            add_move(moves, &(MbUpload){ after->scheme, after->name, before->version, after->version }, false);
    }
    for (size_t i = 0; i < facts->upload_count; i++) {
        const MbUpload *upload = &facts->uploads[i];
        if (upload == find_upload(facts, upload->scheme, upload->name, 1))
            add_upload(moves, facts, *upload);
    }
    return moves;
}

/* From 4.51.3 to 4.52.1, the block starts at 4.52: else the installer would take 4.52.0, which no run has tried. */
static char *find_first_bad(MbScheme scheme, const char *good, const char *bad)
{
    static MbPattern *cache;
    g_autoptr(MbMatch) match = mb_pattern_match(
        mb_pattern_builtin(&cache, "(?<series>\\d++\\.\\d++)\\.[1-9][\\d.]*+", MB_PATTERN_WHOLE), bad, NULL);
    g_autofree char *series = match && good ? mb_match_group(match, "series") : NULL;
    g_autofree char *start = series ? g_strconcat(series, ".0", NULL) : NULL;
    bool is_new_series = start && mb_version_is_valid(scheme, start) && mb_version_compare(scheme, good, start) < 0;
    return g_strdup(is_new_series ? series : bad);
}

char *mb_move_choose_block(const MbMove *move, const MbDiagnosisFacts *facts)
{
    MbScheme scheme = move->scheme;
    const MbUpload *upload = move->is_from_uploads ? find_upload(facts, scheme, move->name, -1) : NULL;
    const char *version = upload ? upload->version : move->new_version;
    g_autofree char *release = g_strndup(version, strcspn(version, "+"));
    bool is_upgrade = !move->old_version || mb_version_compare(scheme, move->old_version, move->new_version) < 0;
    g_autofree char *first = is_upgrade ? find_first_bad(scheme, move->old_version, release) : g_strdup(release);
    g_autofree char *text =
        g_strconcat(scheme == MB_SCHEME_SEMVER ? "npm:" : "", move->name, is_upgrade ? ">=" : "==", first, NULL);

    g_autoptr(MbBan) ban = mb_ban_parse(text, NULL);
    bool separates = ban && mb_ban_covers(ban, scheme, move->new_version) &&
                     !(move->old_version && mb_ban_covers(ban, scheme, move->old_version));
    return separates ? g_strdup(ban->text) : NULL;
}
