/* Replies that the forge gave before, with their ETags: asking whether one still holds costs no rate limit. They are
 * the process's, in memory; past a fixed size, the one that has been unused longest goes. Any thread may call. */
#pragma once

#include "bot/forge/reply.h"

/* Returns the reply that was kept under @key, or NULL. It has an `etag`, and `link` if it had one. */
MbHttpReply *mb_recall_find(const char *key);

/* Keeps a copy of @reply, if the forge can later tell that all of it still holds. */
void mb_recall_keep(const char *key, const MbReply *reply);
