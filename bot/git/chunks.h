/* Merges a text by lines, and shows where that conflicts. */
#pragma once

#include "rules/error.h"
#include "rules/resolve/file.h"

/* Returns the MbChunks of the merge, in order. */
GPtrArray *mb_chunks_merge(MbTexts texts, GError **error);
