/* Writes annotated tags, and puts them on the remote. A tag that exists is never moved. */
#pragma once

#include "bot/git/remote.h"

typedef struct {
    const char *name;
    MbOid commit;
    const char *message;
    const char *key; /* to sign with, as bot/sys/sign.h names one; or NULL */
} MbTag;

bool mb_tag_name_is_valid(const char *name);

/* Writes the tag's object, and no ref. @tagger is "Name <address>". Fails with MB_ERROR_CONFIG for a bad name or
 * key. */
bool mb_tag_write(MbRepo *repo, const MbTag *tag, const char *tagger, MbOid *id, GError **error);

/* Returns the message of the tag @name without its signature; NULL if it is lightweight, or missing. */
char *mb_tag_read_message(MbRepo *repo, const char *name);

/* As mb_remote_push() for a new branch, with the object @id: the outcome is MB_PUSH_MOVED if the name is taken. */
bool mb_remote_push_tag(MbRemote *remote, const char *name, MbOid id, MbPush *push, GError **error);
