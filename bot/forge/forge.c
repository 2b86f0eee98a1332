/* Hands each call to the forge's own operation. */
#include "bot/forge/common.h"

void mb_pull_free(MbPull *pull)
{
    if (!pull)
        return;
    g_free(pull->node_id);
    g_free(pull->url);
    g_free(pull->title);
    g_free(pull->body);
    g_free(pull->author);
    g_free(pull->head);
    g_free(pull->base);
    g_free(pull->head_repository);
    g_clear_pointer(&pull->labels, g_ptr_array_unref);
    g_free(pull);
}

static void free_pull(void *pull)
{
    mb_pull_free(pull);
}

GPtrArray *mb_pulls_new(void)
{
    return g_ptr_array_new_with_free_func(free_pull);
}

static void free_comment(void *data)
{
    MbComment *comment = data;
    g_free(comment->author);
    g_free(comment->body);
    g_free(comment);
}

GPtrArray *mb_comments_new(void)
{
    return g_ptr_array_new_with_free_func(free_comment);
}

void mb_answer_clear(MbAnswer *answer)
{
    g_clear_pointer(&answer->reason, g_free);
}

MbForge *mb_forge_new(MbForgeKind kind, const char *site, const char *name, const char *token, MbCache *cache)
{
    const MbForgeOperations *operations = kind->operations;
    MbForge *forge = g_new(MbForge, 1);
    *forge = (MbForge){ kind, operations, g_strdup(site), operations->connect(site, name, token), cache, NULL };
    return forge;
}

void mb_forge_free(MbForge *forge)
{
    if (!forge)
        return;
    mb_rest_free(forge->rest);
    g_free(forge->site);
    g_free(forge->self);
    g_free(forge);
}

MbForgeKind mb_forge_get_kind(const MbForge *forge)
{
    return forge->kind;
}

char *mb_forge_describe_home(const MbForge *forge)
{
    return g_strconcat(forge->site, "/", mb_rest_get_name(forge->rest), NULL);
}

void mb_forge_set_installation(MbForge *forge, int64_t installation)
{
    g_autofree char *holder = g_strdup_printf("installation %" G_GINT64_FORMAT, installation);
    mb_rest_set_holder(forge->rest, holder);
}

void mb_forge_keep_name(MbForge *forge)
{
    mb_rest_keep_name(forge->rest);
}

const char *mb_forge_get_new_name(const MbForge *forge)
{
    return mb_rest_get_new_name(forge->rest);
}

void mb_forge_recall_replies(MbForge *forge)
{
    mb_rest_recall_replies(forge->rest);
}

bool mb_forge_read_protection(MbForge *forge, const char *branch, bool fresh, MbProtection *protection, GError **error)
{
    return forge->operations->read_protection(forge, branch, fresh, protection, error);
}

GPtrArray *mb_forge_find_pulls(MbForge *forge, const char *head, const char *base, GError **error)
{
    return forge->operations->find_pulls(forge, head, base, error);
}

GPtrArray *mb_forge_find_labelled(MbForge *forge, const char *base, const char *label, int64_t since, GError **error)
{
    return forge->operations->find_labelled(forge, base, label, since, error);
}

GPtrArray *mb_forge_list_pull_messages(MbForge *forge, const MbPull *pull, GError **error)
{
    return forge->operations->list_pull_messages(forge, pull, error);
}

MbPull *mb_forge_get_pull(MbForge *forge, int64_t number, bool await_verdict, GError **error)
{
    return await_verdict ? forge->operations->await_verdict(forge, number, error)
                         : mb_common_read_pull(forge, number, NULL, error);
}

bool mb_forge_add_labels(MbForge *forge, const MbPull *pull, const GPtrArray *labels, GError **error)
{
    return labels->len == 0 || forge->operations->add_labels(forge, pull, labels, error);
}

bool mb_forge_merge_pull(MbForge *forge, const MbPull *pull, MbOid head, MbWords words, MbAnswer *answer,
                         GError **error)
{
    return forge->operations->merge_pull(forge, pull, head, MB_METHOD_MERGE, words, answer, error);
}

bool mb_forge_merge_pull_by(MbForge *forge, const MbPull *pull, MbMethod method, MbAnswer *answer, GError **error)
{
    return forge->operations->merge_pull(forge, pull, pull->head_commit, method, (MbWords){ 0 }, answer, error);
}

bool mb_forge_remove_label(MbForge *forge, const MbPull *pull, const char *label, GError **error)
{
    return forge->operations->remove_label(forge, pull, label, error);
}

bool mb_forge_read_landing(MbForge *forge, MbLanding *landing, GError **error)
{
    if (forge->operations->read_landing)
        return forge->operations->read_landing(forge, landing, error);
    *landing = (MbLanding){ .notices_pushes = true, .can_merge = true };
    return true;
}

bool mb_forge_fast_forward_pull(MbForge *forge, const MbPull *pull, MbFastForward move, MbAnswer *answer,
                                GError **error)
{
    return forge->operations->fast_forward_pull(forge, pull, move, answer, error);
}

bool mb_forge_mark_merged(MbForge *forge, const MbPull *pull, MbOid commit, bool *marked, GError **error)
{
    return forge->operations->mark_merged(forge, pull, commit, marked, error);
}

bool mb_forge_enqueue_pull(MbForge *forge, const MbPull *pull, MbOid head, MbAnswer *answer, GError **error)
{
    return forge->operations->enqueue_pull(forge, pull, head, answer, error);
}

bool mb_forge_dequeue_pull(MbForge *forge, const MbPull *pull, GError **error)
{
    return forge->operations->dequeue_pull(forge, pull, error);
}
