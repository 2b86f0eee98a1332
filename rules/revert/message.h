/* What a commit's message says about where its change came from, and about what it undoes. */
#pragma once

#include "rules/objects.h"

/* Whether @message is that of a revert: git's, a forge's or mergebot's, also as squashed or as the merge of one. */
bool mb_revert_is_revert(const char *message);

/* Each returns the ids, whole or abbreviated, that @message names: as reverted, or as cherry-picked. */
GStrv mb_message_list_reverted(const char *message);
GStrv mb_message_list_picked(const char *message);

/* Whether one of such @ids stands for @commit. */
bool mb_ids_name(GStrv ids, MbOid commit);

/* Returns the number of the pull request that a forge merged or squashed under this @subject, or 0. */
int64_t mb_subject_read_number(const char *subject);

/* Returns the title of the change: the subject without a forge's additions, or what a merge's message quotes. */
char *mb_message_read_title(const char *message);

bool mb_message_is_signed_off(const char *message);

/* Takes the first of a pull request's @messages that has the commit's subject out of them, if there is one. */
bool mb_messages_take_subject(GPtrArray *messages, const MbCommit *commit);
