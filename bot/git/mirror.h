/* A cached bare repository on disk: made, locked and kept healthy here, and filled by fetch.c. */
#pragma once

#include "bot/git/repo.h"

#define MB_MIRROR_LOCK_SUFFIX ".lock"

typedef struct MbMirror MbMirror;

/* Waits until nobody else has the mirror at @directory, and keeps it until freed. */
MbMirror *mb_mirror_lock(const char *directory, GError **error);
void mb_mirror_free(MbMirror *mirror);

const char *mb_mirror_get_path(const MbMirror *mirror);

/* Opens the repository, after making, tidying or rebuilding it as needed. Objects that no ref holds may be dropped. */
MbRepo *mb_mirror_open(MbMirror *mirror, GError **error);

/* Replaces the repository by an empty one, and opens that. Warns of @damage, unless it is NULL. */
MbRepo *mb_mirror_rebuild(MbMirror *mirror, const GError *damage, GError **error);

/* Makes the next mb_mirror_open(), in any process, read every object. */
void mb_mirror_distrust(MbMirror *mirror);

/* Removes the mirror at @directory, unless a process or a thread has it. Returns whether it is gone. */
bool mb_mirror_remove_if_idle(const char *directory);
