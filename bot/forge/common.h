/* What the operations of GitHub and Gitea share. Those that are alike throughout are in pulls.c, comments.c and
 * commits.c. */
#pragma once

#include <inttypes.h>

#include "bot/forge/private.h"

/* Lends the string at @key, or "". */
static inline const char *mb_common_text(const json_t *json, const char *key)
{
    const char *text = mb_json_get_text(json, key);
    return text ? text : "";
}

/* Returns the integer at @key, or 0. */
static inline int64_t mb_common_number(const json_t *json, const char *key)
{
    return json_integer_value(json_object_get(json, key));
}

/* Returns the login of whoever wrote a pull request or a comment. */
char *mb_common_author(const json_t *json);

/* Returns the time at @key in seconds since the epoch, or 0. */
int64_t mb_common_time(const json_t *json, const char *key);

/* Gets a @path that is below the API's root, and not below the repository. */
MbReply *mb_common_get_from_root(MbForge *forge, const char *path, GError **error);

/* Whether @reply, which may be NULL, says that there is no such thing or that the token may not see it. */
bool mb_common_is_hidden(const MbReply *reply);

/* What is gone already counts as deleted. */
bool mb_common_delete(MbForge *forge, const char *path, GError **error);

/* Reads @json, which is part of @reply. */
MbPull *mb_common_parse_pull(const MbReply *reply, const json_t *json, GError **error);

/* Adds to @pulls those in the list @reply that lead from this repository's branch @head into @base. */
bool mb_common_pick_pulls(const MbReply *reply, const char *head, const char *base, GPtrArray *pulls, GError **error);

/* Gets all of a pull request but its readiness. Hands over the reply in *source, unless that is NULL. */
MbPull *mb_common_read_pull(MbForge *forge, int64_t number, MbReply **source, GError **error);

/* Returns the messages of the commits in the list @reply that are no merges, in its order. */
GPtrArray *mb_common_parse_messages(const MbReply *reply, GError **error);

/* Whether the list @labels has one named @label, in any case. */
bool mb_common_has_label(const json_t *labels, const char *label);

/* Adds labels by name. The reply lists those that the pull request has now. */
MbReply *mb_common_post_labels(MbForge *forge, const MbPull *pull, const GPtrArray *labels, GError **error);

/* Lends the state of a commit status, or NULL. */
const char *mb_common_status_state(const json_t *status);

/* Adds to @repos an MbHostedRepo for each in the list @items that is @owner's, not archived, and open to our pushes.
 * @installation is 0 for a plain token. */
void mb_common_pick_repos(const json_t *items, const char *owner, int64_t installation, GPtrArray *repos);
