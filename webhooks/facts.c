/* Picks an event's facts from a payload, as GitHub or Gitea writes it. */
#include "webhooks/facts.h"

#include <stdlib.h>
#include <string.h>

#include "rules/ci.h"
#include "rules/gate/commands.h"
#include "rules/location.h"
#include "rules/marker.h"
#include "rules/pattern.h"

#define HEADS "refs/heads/"
#define TAGS "refs/tags/"

enum {
    NAME_LIMIT = 1024 /* bytes; both forges allow less */
};

/* Every key that a path below has, in order. A payload's other members are dropped before it is parsed. */
/* clang-format off */
static const char *const keys[] = {
    "action", "after", "base", "before", "body", "changes", "check_run", "check_suite", "comment", "commits",
    "conclusion", "deleted", "forced", "from", "full_name", "head", "head_commit", "head_sha", "id", "installation",
    "issue", "login", "message", "name", "number", "organization", "owner", "pull_request", "ref", "ref_type",
    "repositories", "repositories_added", "repositories_removed", "repository", "sha", "state", "user", "workflow_run",
};
/* clang-format on */

static int compare_keys(const void *key, const void *listed)
{
    return strcmp(key, *(const char *const *)listed);
}

bool mb_facts_use_key(const char *key, size_t length)
{
    char name[32] = "";
    memcpy(name, key, MIN(length, sizeof name - 1));
    return bsearch(name, keys, G_N_ELEMENTS(keys), sizeof *keys, compare_keys);
}

static const json_t *member(const json_t *node, const char *key, size_t length)
{
    g_assert(mb_facts_use_key(key, length));
    return json_object_getn(node, key, length);
}

/* Lends the value at a @path of keys with dots between, or NULL. */
static const json_t *find(const json_t *node, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1)
        node = member(node, path, (size_t)(dot - path));
    return member(node, path, strlen(path));
}

/* Lends a short text. Anything else gives "": also a text with a NUL, which would pass for its beginning. */
static const char *text_at(const json_t *node, const char *path)
{
    const json_t *value = find(node, path);
    const char *text = json_string_value(value);
    return text && json_string_length(value) <= NAME_LIMIT && strlen(text) == json_string_length(value) ? text : "";
}

static int64_t id_at(const json_t *node, const char *path)
{
    json_int_t id = json_integer_value(find(node, path));
    return MAX(id, 0);
}

static bool action_is(const json_t *payload, const char *action)
{
    return g_str_equal(text_at(payload, "action"), action);
}

/* Returns a copy of @name if `git check-ref-format --branch` would take it, else NULL. */
static char *copy_branch(const char *name)
{
    static MbPattern *cache;
    const MbPattern *fault = mb_pattern_builtin(
        &cache, "[\\x00-\\x20\\x7f~^:?*[\\\\]|\\.\\.|@\\{|//|/\\.|\\.lock(/|$)|^[-./]|[./]$|^(HEAD)?$",
        MB_PATTERN_SEARCH);
    return mb_pattern_test(fault, name) ? NULL : g_strdup(name);
}

static bool is_zero_id(const char *hex)
{
    return hex[0] == '0' && hex[strspn(hex, "0")] == '\0';
}

/* The forges list commits in opposite orders, so the tip is known by its id. */
static bool tip_is_sealed(const json_t *payload)
{
    const char *after = text_at(payload, "after");
    const json_t *commits = find(payload, "commits");
    const json_t *commit = find(payload, "head_commit");
    for (size_t i = 0; !g_str_equal(text_at(commit, "id"), after); i++) {
        commit = json_array_get(commits, i);
        if (!commit)
            return false;
    }
    const char *message = json_string_value(find(commit, "message"));
    return message && mb_seal_is_present(message);
}

static void read_push(MbEvent *event, const json_t *payload)
{
    const char *ref = text_at(payload, "ref");
    if (g_str_has_prefix(ref, HEADS)) {
        event->kind = MB_EVENT_PUSH;
        event->branch = copy_branch(ref + strlen(HEADS));
    } else if (g_str_has_prefix(ref, TAGS)) {
        event->kind = MB_EVENT_TAG;
    } else {
        return;
    }
    event->is_deleted = json_is_true(find(payload, "deleted")) || is_zero_id(text_at(payload, "after"));
    event->is_sealed = tip_is_sealed(payload);

    /* Gitea has no flag. Of its forced pushes only a rewind shows: a branch that moved and gained no commit. */
    const json_t *forced = find(payload, "forced");
    const json_t *commits = find(payload, "commits");
    bool has_moved = event->kind == MB_EVENT_PUSH && !event->is_deleted && !is_zero_id(text_at(payload, "before"));
    event->is_forced = forced ? json_is_true(forced) : has_moved && commits && json_array_size(commits) == 0;
}

/* Gitea sends no push for a deleted branch. */
static void read_delete(MbEvent *event, const json_t *payload)
{
    const char *type = text_at(payload, "ref_type");
    if (g_str_equal(type, "branch")) {
        event->kind = MB_EVENT_PUSH;
        event->branch = copy_branch(text_at(payload, "ref"));
    } else if (g_str_equal(type, "tag")) {
        event->kind = MB_EVENT_TAG;
    }
    event->is_deleted = event->kind != MB_EVENT_OTHER;
}

static void read_pull_facts(MbEvent *event, const json_t *payload, MbEventKind kind)
{
    event->pull = id_at(payload, "pull_request.number");
    if (event->pull == 0)
        return;
    event->kind = kind;
    event->branch = copy_branch(text_at(payload, "pull_request.head.ref"));
    event->base = copy_branch(text_at(payload, "pull_request.base.ref"));
}

static void read_pull(MbEvent *event, const json_t *payload)
{
    static const struct {
        const char *name;
        MbPullAction action;
    } actions[] = {
        { "opened", MB_ACTION_OPENED },           { "reopened", MB_ACTION_OPENED },
        { "ready_for_review", MB_ACTION_OPENED }, { "synchronize", MB_ACTION_UPDATED },
        { "synchronized", MB_ACTION_UPDATED },    { "closed", MB_ACTION_CLOSED },
        { "labeled", MB_ACTION_LABELLED },        { "label_updated", MB_ACTION_LABELLED },
    };

    read_pull_facts(event, payload, MB_EVENT_PULL);
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (action_is(payload, actions[i].name))
            event->action = actions[i].action;
    /* A new base: in GitHub's words, and in Gitea's. */
    if (action_is(payload, "edited") &&
        (*text_at(payload, "changes.base.ref.from") || *text_at(payload, "changes.ref.from")))
        event->action = MB_ACTION_UPDATED;
}

static void read_review(MbEvent *event, const json_t *payload)
{
    read_pull_facts(event, payload, MB_EVENT_REVIEW);
}

static void read_comment(MbEvent *event, const json_t *payload)
{
    const char *body = json_string_value(find(payload, "comment.body"));
    int64_t number = id_at(payload, "issue.number");
    if (!body || number == 0 || !json_is_object(find(payload, "issue.pull_request")))
        return;
    g_autoptr(GPtrArray) said = mb_commands_read(body);
    if (said->len > 0) {
        event->kind = MB_EVENT_COMMAND;
        event->pull = number;
    }
}

static void note_check(MbEvent *event, const char *commit, const char *outcome)
{
    event->kind = MB_EVENT_CHECKS;
    event->commit = mb_oid_parse(commit);
    event->has_failed = mb_ci_weigh(MB_CI_NONE, outcome) == MB_CI_RED;
}

static void read_status(MbEvent *event, const json_t *payload)
{
    note_check(event, text_at(payload, "sha"), text_at(payload, "state"));
}

static void read_run(MbEvent *event, const json_t *payload)
{
    const json_t *run = find(payload, event->name);
    if (action_is(payload, "completed"))
        note_check(event, text_at(run, "head_sha"), text_at(run, "conclusion"));
}

static void add_name(GPtrArray *names, const char *name)
{
    if (mb_location_is_name(name))
        g_ptr_array_add(names, g_strdup(name));
}

static void add_names(GPtrArray *names, const json_t *repositories)
{
    for (size_t i = 0; i < json_array_size(repositories); i++)
        add_name(names, text_at(json_array_get(repositories, i), "full_name"));
}

static void read_installation(MbEvent *event, const json_t *payload)
{
    event->kind = MB_EVENT_REPOSITORIES;
    event->removes_all = action_is(payload, "deleted") || action_is(payload, "suspend");
    add_names(event->removes_all ? event->removed : event->added, find(payload, "repositories"));
}

static void read_installation_repositories(MbEvent *event, const json_t *payload)
{
    event->kind = MB_EVENT_REPOSITORIES;
    add_names(event->added, find(payload, "repositories_added"));
    add_names(event->removed, find(payload, "repositories_removed"));
}

/* Returns the OWNER/NAME that the repository had before it was renamed or transferred. */
static char *former_name(const char *present, const json_t *payload)
{
    g_auto(GStrv) parts = g_strsplit(present, "/", 2);
    const char *name = text_at(payload, "changes.repository.name.from");
    const char *owner = text_at(payload, "changes.owner.from.organization.login");
    if (!*owner)
        owner = text_at(payload, "changes.owner.from.user.login");
    return g_strconcat(*owner ? owner : parts[0], "/", *name ? name : parts[1], NULL);
}

static void read_repository(MbEvent *event, const json_t *payload)
{
    if (!event->repository)
        return;
    if (action_is(payload, "deleted") || action_is(payload, "archived")) {
        add_name(event->removed, event->repository);
    } else if (action_is(payload, "created") || action_is(payload, "unarchived")) {
        add_name(event->added, event->repository);
    } else if (action_is(payload, "renamed") || action_is(payload, "transferred")) {
        g_autofree char *former = former_name(event->repository, payload);
        if (g_ascii_strcasecmp(former, event->repository) != 0)
            add_name(event->removed, former);
        add_name(event->added, event->repository);
    } else {
        return;
    }
    event->kind = MB_EVENT_REPOSITORIES;
}

static const struct {
    const char *name; /* as sent in X-GitHub-Event */
    void (*read)(MbEvent *event, const json_t *payload);
} readers[] = {
    { "push", read_push },
    { "delete", read_delete },
    { "pull_request", read_pull },
    { "pull_request_review", read_review },
    { "pull_request_approved", read_review }, /* this and the next two are Gitea's */
    { "pull_request_rejected", read_review },
    { "pull_request_comment", read_review },
    { "issue_comment", read_comment },
    { "status", read_status },
    { "check_run", read_run },
    { "check_suite", read_run },
    { "workflow_run", read_run },
    { "installation", read_installation },
    { "installation_repositories", read_installation_repositories },
    { "repository", read_repository },
};

MbEvent *mb_facts_read(const char *name, const json_t *payload)
{
    const char *repository = text_at(payload, "repository.full_name");
    MbEvent *event = g_new0(MbEvent, 1);
    event->name = g_strdup(name);
    event->repository = mb_location_is_name(repository) ? g_strdup(repository) : NULL;
    event->installation = id_at(payload, "installation.id");
    event->added = g_ptr_array_new_with_free_func(g_free);
    event->removed = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (g_str_equal(name, readers[i].name))
            readers[i].read(event, payload);
    return event;
}

void mb_event_free(MbEvent *event)
{
    if (!event)
        return;
    g_free(event->name);
    g_free(event->delivery);
    g_free(event->repository);
    g_free(event->branch);
    g_free(event->base);
    g_ptr_array_unref(event->added);
    g_ptr_array_unref(event->removed);
    g_free(event);
}
