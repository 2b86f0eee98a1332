/* Moves the branches of a repository on this machine, without disturbing anyone's checkout. */
#include "bot/git/remote_private.h"

#include "bot/sys/pause.h"
#include "rules/text.h"

enum {
    LOCK_ATTEMPTS = 3,
};

MbRepo *mb_in_place_open(const char *path, GError **error)
{
    g_autoptr(MbRepo) repo = g_new0(MbRepo, 1);
    if (git_repository_open(&repo->git, path) == 0)
        return g_steal_pointer(&repo);
    mb_fail_git(error, "cannot open the repository at '%s'", path);
    return NULL;
}

/* Asks the configuration, because a handle opened in a linked work tree of a bare repository is not bare itself. */
static bool is_bare(MbRepo *repo)
{
    g_autoptr(git_config) config = NULL;
    int bare = 0;
    if (git_repository_config(&config, repo->git) == 0 && git_config_get_bool(&bare, config, "core.bare") == 0)
        return bare;
    return git_repository_is_bare(repo->git);
}

/* Returns a file's text without its last line break; empty if there is no such file. */
static char *read_state(const char *git_dir, const char *name)
{
    g_autofree char *path = g_build_filename(git_dir, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : g_strdup("");
}

/* Returns why the work tree at @place, whose state is in @git_dir, needs the branch to stay; or NULL. */
static char *explain_use(const char *git_dir, const char *place, const char *branch)
{
    static const struct {
        const char *file;
        const char *prefix;
        const char *state;
        const char *remedy;
    } uses[] = {
        { "HEAD", "ref: refs/heads/", "is checked out", "switch --detach" },
        { "rebase-merge/head-name", "refs/heads/", "is being rebased", "rebase --continue" },
        { "rebase-merge/update-refs", "refs/heads/", "is being rebased", "rebase --continue" },
        { "rebase-apply/head-name", "refs/heads/", "is being rebased", "rebase --continue" },
        { "BISECT_START", "", "is being bisected", "bisect reset HEAD" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        g_autofree char *text = read_state(git_dir, uses[i].file);
        g_autofree char *line = g_strconcat(uses[i].prefix, branch, NULL);
        g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
        if (!g_strv_contains((const char *const *)lines, line))
            continue;
        if (!g_file_test(place, G_FILE_TEST_EXISTS))
            return g_strdup_printf("'%s' %s in %s, which is gone; run `git worktree prune`, then try again", branch,
                                   uses[i].state, place);
        g_autofree char *quoted = mb_text_shell_word(place);
        return g_strdup_printf("'%s' %s in %s, and mergebot leaves work trees alone; free the branch, as with "
                               "`git -C %s %s`, then try again",
                               branch, uses[i].state, place, quoted, uses[i].remedy);
    }
    return NULL;
}

char *mb_in_place_explain_checkout(MbRepo *repo, const char *branch)
{
    g_autofree char *common = g_canonicalize_filename(mb_repo_get_path(repo), NULL);
    g_autofree char *top = g_str_has_suffix(common, "/.git") ? g_path_get_dirname(common) : g_strdup(common);
    char *reason = is_bare(repo) ? NULL : explain_use(common, top, branch);

    g_autofree char *linked = g_build_filename(common, "worktrees", NULL);
    g_autoptr(GDir) directory = g_dir_open(linked, 0, NULL);
    const char *name = NULL;
    while (!reason && directory && (name = g_dir_read_name(directory))) {
        g_autofree char *git_dir = g_build_filename(linked, name, NULL);
        g_autofree char *link = read_state(git_dir, "gitdir");
        g_autofree char *absolute = g_canonicalize_filename(link, git_dir);
        g_autofree char *place = g_path_get_dirname(absolute);
        reason = explain_use(git_dir, place, branch);
    }
    return reason;
}

/* Returns libgit2's code. Both calls compare under the ref's lock. */
static int swap(MbRepo *repo, git_reference *current, const MbMove *move)
{
    if (!mb_oid_is_set(move->wanted))
        return git_reference_delete(current);
    git_oid expected = mb_oid_to_git(move->expected);
    git_oid wanted = mb_oid_to_git(move->wanted);
    g_autoptr(git_reference) moved = NULL;
    git_repository_set_ident(repo->git, "mergebot", "mergebot@localhost"); /* for the reflog */
    return git_reference_create_matching(&moved, repo->git, move->ref, &wanted, true, &expected, "mergebot: update");
}

static bool conclude(MbPush *push, MbPushOutcome outcome, char *reason)
{
    *push = (MbPush){ .outcome = outcome, .reason = reason };
    return true;
}

bool mb_in_place_move(MbRepo *repo, const MbMove *move, MbPush *push, GError **error)
{
    const char *kind = move->is_tag ? "tag" : "branch";
    for (int attempt = 0;; attempt++) {
        g_autoptr(git_reference) current = NULL;
        int rc = git_reference_lookup(&current, repo->git, move->ref);
        if (rc < 0 && rc != GIT_ENOTFOUND)
            return mb_fail_git(error, "cannot read %s '%s'", kind, move->name);
        if (current && git_reference_symbolic_target(current))
            return conclude(push, MB_PUSH_REFUSED,
                            g_strdup_printf("'%s' is only an alias of %s; name that branch instead", move->name,
                                            git_reference_symbolic_target(current)));
        MbOid tip = current ? mb_oid_from_git(git_reference_target(current)) : (MbOid){ 0 };
        if (mb_oid_equal(tip, move->wanted))
            return conclude(push, MB_PUSH_DONE, NULL);
        if (!mb_oid_equal(tip, move->expected))
            return conclude(push, MB_PUSH_MOVED, NULL);
        char *reason = move->is_tag ? NULL : mb_in_place_explain_checkout(repo, move->name);
        if (reason)
            return conclude(push, MB_PUSH_REFUSED, reason);

        rc = swap(repo, current, move);
        if (rc == 0)
            return conclude(push, MB_PUSH_DONE, NULL);
        if (rc == GIT_EMODIFIED || rc == GIT_ENOTFOUND)
            return conclude(push, MB_PUSH_MOVED, NULL);
        if (rc != GIT_ELOCKED)
            return mb_fail_git(error, "cannot move %s '%s'", kind, move->name);
        if (attempt + 1 == LOCK_ATTEMPTS)
            return mb_fail_git(error, "%s '%s' stays locked; if no git is running, remove the lock file", kind,
                               move->name);
        mb_pause_before_retry(attempt);
    }
}

static bool has_receive_hook(MbRepo *repo)
{
    g_autoptr(git_config) config = NULL;
    g_auto(git_buf) setting = { 0 };
    bool is_set =
        git_repository_config(&config, repo->git) == 0 && git_config_get_path(&setting, config, "core.hooksPath") == 0;
    g_autofree char *hooks = g_canonicalize_filename(is_set ? setting.ptr : "hooks", mb_repo_get_path(repo));
    g_autofree char *pre_receive = g_build_filename(hooks, "pre-receive", NULL);
    g_autofree char *update = g_build_filename(hooks, "update", NULL);
    return g_file_test(pre_receive, G_FILE_TEST_IS_EXECUTABLE) || g_file_test(update, G_FILE_TEST_IS_EXECUTABLE);
}

/* Gives @target a pack of all that it lacks of @commit's history. It may be a tag's object. */
static bool copy_objects(MbRepo *source, MbRepo *target, MbOid commit, GError **error)
{
    g_autoptr(GPtrArray) branches = mb_repo_list_branches(target, error);
    if (!branches)
        return false;
    git_oid tip = mb_oid_to_git(commit);
    g_autoptr(git_revwalk) walk = NULL;
    if (git_revwalk_new(&walk, source->git) < 0 || git_revwalk_push(walk, &tip) < 0)
        return mb_fail_git(error, "cannot read commit %s", commit.hex);
    for (guint i = 0; i < branches->len; i++) {
        git_oid known = mb_oid_to_git(((const MbRef *)branches->pdata[i])->commit);
        git_revwalk_hide(walk, &known); /* fails for a commit that came after our fetch, which hides nothing */
    }
    g_autofree char *packs = g_build_filename(mb_repo_get_path(target), "objects", "pack", NULL);
    g_autoptr(git_packbuilder) builder = NULL;
    if (git_packbuilder_new(&builder, source->git) < 0 || git_packbuilder_insert_walk(builder, walk) < 0 ||
        git_packbuilder_insert(builder, &tip, NULL) < 0 || git_packbuilder_write(builder, packs, 0, NULL, NULL) < 0)
        return mb_fail_git(error, "cannot write a pack in '%s'", packs);
    return true;
}

bool mb_in_place_push(MbRepo *source, const char *path, const MbMove *move, MbPush *push, GError **error)
{
    g_autoptr(MbRepo) target = mb_in_place_open(path, error);
    if (!target)
        return false;
    if (has_receive_hook(target))
        return conclude(push, MB_PUSH_REFUSED,
                        g_strdup("the repository has hooks that judge a push, and only git runs them; install git"));
    if (mb_oid_is_set(move->wanted) && !copy_objects(source, target, move->wanted, error))
        return false;
    return mb_in_place_move(target, move, push, error);
}

static bool has_branch(MbRepo *repo, const char *name)
{
    MbOid tip = { 0 };
    return mb_repo_branch_tip(repo, name, &tip, NULL) && mb_oid_is_set(tip);
}

char *mb_in_place_default_branch(MbRepo *repo)
{
    if (is_bare(repo)) { /* read from the file: in a linked work tree, the handle's HEAD is that tree's */
        g_autofree char *head = read_state(mb_repo_get_path(repo), "HEAD");
        return g_str_has_prefix(head, "ref: refs/heads/") ? g_strdup(head + strlen("ref: refs/heads/")) : NULL;
    }
    /* Here HEAD is merely what the user has checked out. A clone remembers its remote's. */
    g_autofree char *remembered = read_state(mb_repo_get_path(repo), "refs/remotes/origin/HEAD");
    static const char prefix[] = "ref: refs/remotes/origin/";
    if (g_str_has_prefix(remembered, prefix) && has_branch(repo, remembered + strlen(prefix)))
        return g_strdup(remembered + strlen(prefix));
    g_autoptr(git_config) config = NULL;
    g_auto(git_buf) setting = { 0 };
    if (git_repository_config(&config, repo->git) == 0 &&
        git_config_get_string_buf(&setting, config, "init.defaultBranch") == 0 && has_branch(repo, setting.ptr))
        return g_strdup(setting.ptr);
    static const char *const usual[] = { "main", "master", "trunk", "develop" };
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (has_branch(repo, usual[i]))
            return g_strdup(usual[i]);
    return mb_repo_head_branch(repo);
}
