/* Merges the three versions of one path. */
#pragma once

#include "bot/git/merge/changes.h"
#include "bot/git/merge/sandbox.h"

#define MB_CONTENT_LIMIT ((size_t)1023 * 1024 * 1024) /* git merges no larger file as text */

typedef struct {
    MbRepo *repo; /* where blobs are read and written */
    MbSandbox *sandbox;
    MbChanges *changes;
    bool for_base; /* two merge bases are being merged: a clash then needs a result that neither side has */
} MbContentMerge;

/* Sets the result of @change, or its clash. Reads blobs only if both sides changed the content. */
bool mb_content_merge(const MbContentMerge *merge, MbPathChange *change, GError **error);

/* Merges the text of @change again with each diff algorithm, and takes the result if one gives exactly @wanted. */
bool mb_content_try_to_match(const MbContentMerge *merge, MbPathChange *change, MbEntry wanted, GError **error);

bool mb_content_is_binary(GBytes *content);
