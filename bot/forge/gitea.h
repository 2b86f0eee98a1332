/* Gitea's operations, which gitea.c gathers into its table. */
#pragma once

#include "bot/forge/common.h"

/* gitea.c */
extern const MbForgeTraits mb_gitea;
json_t *mb_gitea_list_statuses(MbForge *forge, MbOid commit, GError **error);

/* gitea_pages.c */

/* Is handed each page, whose JSON is an array. Stores true in *enough to end the list early. */
typedef bool MbGiteaVisit(const MbReply *page, void *context, bool *enough, GError **error);

/* Walks the list at @path. @key names the array where the reply is an object around it; else it is NULL. */
bool mb_gitea_walk(MbRest *rest, const char *path, const char *key, MbGiteaVisit *visit, void *context, GError **error);

/* Returns an array of all items of such a list. */
json_t *mb_gitea_list(MbRest *rest, const char *path, const char *key, GError **error);

/* gitea_access.c */
void mb_gitea_read_token(MbForge *forge, const MbReply *repo, MbAccess *access);
MbCover mb_gitea_read_cover(MbForge *forge, const char *head);

/* gitea_protection.c */
bool mb_gitea_read_protection(MbForge *forge, const char *branch, bool fresh, MbProtection *protection, GError **error);

/* gitea_pulls.c */
GPtrArray *mb_gitea_find_pulls(MbForge *forge, const char *head, const char *base, GError **error);
GPtrArray *mb_gitea_find_labelled(MbForge *forge, const char *base, const char *label, int64_t since, GError **error);
GPtrArray *mb_gitea_list_pull_messages(MbForge *forge, const MbPull *pull, GError **error);
bool mb_gitea_add_labels(MbForge *forge, const MbPull *pull, const GPtrArray *labels, GError **error);

/* merged.c */
GPtrArray *mb_gitea_list_merged(MbForge *forge, int64_t since, GError **error);

/* gitea_runs.c */
extern const MbRunDialect mb_gitea_runs;

/* gitea_readiness.c */
MbPull *mb_gitea_await_verdict(MbForge *forge, int64_t number, GError **error);

/* Remembers that @base takes only heads that contain its tip. A writer learns that from a refused merge alone. */
void mb_gitea_note_strict(MbForge *forge, const char *base);

/* gitea_gate.c */
bool mb_gitea_is_in_team(MbForge *forge, const char *organisation, const char *team, const char *login, bool *is_member,
                         GError **error);
bool mb_gitea_list_deeds(MbForge *forge, const MbPull *pull, GPtrArray *deeds, GError **error);
bool mb_gitea_remove_label(MbForge *forge, const MbPull *pull, const char *label, GError **error);
bool mb_gitea_find_merged_number(MbForge *forge, MbOid commit, int64_t *number, GError **error);
MbReply *mb_gitea_update_pull(MbForge *forge, const MbPull *pull, GError **error);

/* gitea_merge.c */
bool mb_gitea_read_landing(MbForge *forge, MbLanding *landing, GError **error);
bool mb_gitea_merge_pull(MbForge *forge, const MbPull *pull, MbOid head, MbMethod method, MbWords words,
                         MbAnswer *answer, GError **error);
bool mb_gitea_fast_forward_pull(MbForge *forge, const MbPull *pull, MbFastForward move, MbAnswer *answer,
                                GError **error);
bool mb_gitea_mark_merged(MbForge *forge, const MbPull *pull, MbOid commit, bool *marked, GError **error);

/* Gitea checks a pull request in the background after each push to its head or base, which takes seconds. */
enum {
    MB_GITEA_CHECK_POLLS = 30
};
