/* GitHub's operations, which github.c gathers into its table. */
#pragma once

#include "bot/forge/common.h"

extern const MbForgeTraits mb_github;

/* As mb_rest_new, for the API of the GitHub at @site. */
MbRest *mb_github_rest_new(const char *site, const char *name, const char *token);

/* github_access.c */
void mb_github_read_token(MbForge *forge, const MbReply *repo, MbAccess *access);
MbCover mb_github_read_cover(MbForge *forge, const char *head);

/* github_protection.c */
bool mb_github_read_protection(MbForge *forge, const char *branch, bool fresh, MbProtection *protection,
                               GError **error);

/* github_pulls.c */
GPtrArray *mb_github_find_pulls(MbForge *forge, const char *head, const char *base, GError **error);
GPtrArray *mb_github_find_labelled(MbForge *forge, const char *base, const char *label, int64_t since, GError **error);
GPtrArray *mb_github_list_pull_messages(MbForge *forge, const MbPull *pull, GError **error);
MbPull *mb_github_await_verdict(MbForge *forge, int64_t number, GError **error);
bool mb_github_add_labels(MbForge *forge, const MbPull *pull, const GPtrArray *labels, GError **error);

/* merged.c */
#define MB_MERGED_LIMIT 10000 /* closed pull requests that one listing reads */

/* As mb_forge_list_merged_pulls, for those into @base that have @label; NULL stands for any. Stores in *is_whole
 * whether the listing ended before the limit. */
GPtrArray *mb_github_list_merged(MbForge *forge, const char *base, const char *label, int64_t since, bool *is_whole,
                                 GError **error);

/* github_gate.c */
bool mb_github_is_in_team(MbForge *forge, const char *organisation, const char *team, const char *login,
                          bool *is_member, GError **error);
bool mb_github_list_deeds(MbForge *forge, const MbPull *pull, GPtrArray *deeds, GError **error);
json_t *mb_github_list_check_runs(MbForge *forge, MbOid commit, GError **error);
bool mb_github_remove_label(MbForge *forge, const MbPull *pull, const char *label, GError **error);
bool mb_github_find_merged_number(MbForge *forge, MbOid commit, int64_t *number, GError **error);
MbReply *mb_github_update_pull(MbForge *forge, const MbPull *pull, GError **error);
char *mb_github_read_app_login(MbForge *forge, GError **error);

/* github_repos.c */
bool mb_github_list_repos(MbRest *rest, const char *owner, GPtrArray *repos, GError **error);

/* The same for the token of an @installation. */
bool mb_github_list_installed(MbRest *rest, const char *owner, int64_t installation, GPtrArray *repos, GError **error);

/* github_runs.c */
extern const MbRunDialect mb_github_runs;

/* github_merge.c */
bool mb_github_merge_pull(MbForge *forge, const MbPull *pull, MbOid head, MbMethod method, MbWords words,
                          MbAnswer *answer, GError **error);
bool mb_github_enqueue_pull(MbForge *forge, const MbPull *pull, MbOid head, MbAnswer *answer, GError **error);
bool mb_github_dequeue_pull(MbForge *forge, const MbPull *pull, GError **error);

/* Takes over @variables. The reply is a success, which may still hold `errors`. */
MbReply *mb_github_ask_graphql(MbForge *forge, const char *query, json_t *variables, GError **error);
