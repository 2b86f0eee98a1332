/* Moves a branch on a git server by compare-and-swap.
 *
 * A conversation opens with the server's list of refs. We go on only if the branch is listed where we expect it, and
 * the server then moves it only from that same commit. So every attempt looks first, and a repeat is safe. */
#include "bot/git/remote_private.h"

#include "bot/git/history.h"

/* libgit2 1.5 pushes only what a ref names. The next fetch prunes one that a killed run left. */
#define OUTGOING_REF "refs/mergebot/outgoing"

enum {
    MESSAGES_LIMIT = 16 * 1024,
};

typedef struct {
    bool has_verdict;
    char *refusal;     /* the verdict, unless it was "ok" */
    GString *messages; /* the side band, which arrives in arbitrary pieces */
} Report;

static void report_clear(Report *report)
{
    g_free(report->refusal);
    g_string_free(report->messages, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

static int on_message(const char *text, int length, void *payload)
{
    Report *report = payload;
    if (report->messages->len < MESSAGES_LIMIT)
        g_string_append_len(report->messages, text, length);
    return 0;
}

static int on_verdict(G_GNUC_UNUSED const char *ref, const char *refusal, void *payload)
{
    Report *report = payload;
    report->has_verdict = true;
    if (refusal && !report->refusal)
        report->refusal = g_strdup(refusal);
    return 0;
}

/* Returns @verdict and the server's messages, a line each, without its progress meters. */
static char *explain(const char *verdict, const Report *report)
{
    GString *text = g_string_new(verdict);
    g_auto(GStrv) lines = g_strsplit(report->messages->str, "\n", 0);
    for (char **line = lines; *line; line++) {
        const char *redrawn = strrchr(g_strstrip(*line), '\r');
        const char *last = redrawn ? redrawn + 1 : *line;
        if (*last && !g_str_has_prefix(last, "Resolving deltas:"))
            g_string_append_printf(text, "\n%s", last);
    }
    g_autofree char *bytes = g_string_free(text, false);
    return g_utf8_make_valid(bytes, -1);
}

/* Returns the commits that a server is likely to have, and that make all of @wanted's history known to it; or NULL. */
static GArray *find_footing(MbRepo *repo, MbOid wanted)
{
    g_autoptr(MbCommit) commit = mb_oid_is_set(wanted) ? mb_commit_read(repo, wanted, NULL) : NULL;
    if (mb_oid_is_set(wanted) && (!commit || commit->parent_count == 0))
        return NULL;
    GArray *parents = g_array_new(false, false, sizeof(MbOid));
    return commit ? g_array_append_vals(parents, commit->parents, (guint)commit->parent_count) : parents;
}

/* Begins a conversation, and stores where the server has the branch. */
static git_remote *look(MbRemote *remote, const MbMove *move, MbOid *tip, GError **error)
{
    g_autoptr(GArray) footing = find_footing(remote->repo, move->wanted);
    g_autoptr(git_remote) connection = mb_transport_connect(remote->transport, remote->repo, GIT_DIRECTION_PUSH,
                                                            (MbInterest){ move->ref, footing }, error);
    const git_remote_head **heads = NULL;
    size_t count = 0;
    if (!connection)
        return NULL;
    if (git_remote_ls(&heads, &count, connection) < 0) {
        mb_fail_git(error, "cannot list the remote's refs");
        return NULL;
    }
    *tip = (MbOid){ 0 };
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(heads[i]->name, move->ref))
            *tip = mb_oid_from_git(&heads[i]->oid);
    return g_steal_pointer(&connection);
}

/* Returns whether the branch's @tip leaves nothing to push, and if so stores the outcome. */
static bool is_settled(const MbMove *move, MbOid tip, MbPush *push)
{
    if (mb_oid_equal(tip, move->wanted))
        *push = (MbPush){ .outcome = MB_PUSH_DONE };
    else if (!mb_oid_equal(tip, move->expected))
        *push = (MbPush){ .outcome = MB_PUSH_MOVED };
    else
        return false;
    return true;
}

static bool upload(MbRemote *remote, git_remote *connection, const MbMove *move, Report *report, GError **error)
{
    bool deletes = !mb_oid_is_set(move->wanted);
    git_oid wanted = mb_oid_to_git(move->wanted);
    g_autoptr(git_reference) outgoing = NULL;
    if (!deletes && git_reference_create(&outgoing, remote->repo->git, OUTGOING_REF, &wanted, true, NULL) < 0)
        return mb_fail_git(error, "cannot write in the mirror");

    /* Forced, because mb_remote_push() has already judged whether history may be lost. */
    g_autofree char *refspec = g_strconcat(deletes ? ":" : "+" OUTGOING_REF ":", move->ref, NULL);
    git_push_options options;
    git_push_options_init(&options, GIT_PUSH_OPTIONS_VERSION);
    options.callbacks.sideband_progress = on_message;
    options.callbacks.push_update_reference = on_verdict;
    options.callbacks.payload = report;
    g_autoptr(GError) fault = NULL;
    if (git_remote_upload(connection, &(git_strarray){ &refspec, 1 }, &options) < 0)
        mb_transport_fail(remote->transport, &fault);
    else if (!report->has_verdict)
        mb_fail(&fault, MB_ERROR_NETWORK, "the server gave no verdict; run again");
    if (outgoing)
        git_reference_delete(outgoing);
    if (!fault)
        return true;
    g_autofree char *plain = fault->message;
    fault->message = explain(plain, report);
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

/* Sets @is_busy if the server could not lock the branch, as happens while another push is moving it. */
static bool try_push(MbRemote *remote, const MbMove *move, MbPush *push, bool *is_busy, GError **error)
{
    MbOid tip = { 0 };
    g_autoptr(git_remote) connection = look(remote, move, &tip, error);
    if (!connection)
        return false;
    if (is_settled(move, tip, push))
        return true;

    g_auto(Report) report = { .messages = g_string_new(NULL) };
    if (!upload(remote, connection, move, &report, error))
        return false;
    if (!report.refusal) {
        *push = (MbPush){ .outcome = MB_PUSH_DONE };
        return true;
    }

    /* Servers word a lost race in many ways, so the branch's place tells it from a refusal. */
    g_clear_pointer(&connection, git_remote_free);
    connection = look(remote, move, &tip, error);
    if (!connection)
        return false;
    if (!is_settled(move, tip, push)) {
        *push = (MbPush){ .outcome = MB_PUSH_REFUSED, .reason = explain(report.refusal, &report) };
        *is_busy = strstr(push->reason, "cannot lock ref") || strstr(push->reason, "failed to lock");
    }
    return true;
}

bool mb_push_to_server(MbRemote *remote, const MbMove *move, MbPush *push, GError **error)
{
    for (int attempt = 0;; attempt++) {
        g_autoptr(GError) fault = NULL;
        g_auto(MbPush) result = { 0 };
        bool is_busy = false;
        bool answered = try_push(remote, move, &result, &is_busy, &fault);
        if (is_busy)
            mb_fail(&fault, MB_ERROR_NETWORK, "%s", result.reason);
        if (fault && mb_transport_pause_for_retry(remote->transport, fault, attempt))
            continue;
        if (answered)
            *push = (MbPush){ .outcome = result.outcome, .reason = g_steal_pointer(&result.reason) };
        else
            g_propagate_error(error, g_steal_pointer(&fault));
        return answered;
    }
}
