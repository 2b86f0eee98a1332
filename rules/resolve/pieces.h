/* A text cut into lines or words, each with its mask and its tokens. */
#pragma once

#include "rules/resolve/diff.h"
#include "rules/resolve/evidence.h"

/* Three arrays of one length. */
typedef struct {
    GPtrArray *texts;
    GPtrArray *masks;
    GPtrArray *tokens; /* of arrays of MbToken, each placed within its piece */
} MbPieces;

MbPieces mb_pieces_by_line(const MbVersions *versions, const char *text);

/* A version is one word, whoever's it is. */
MbPieces mb_pieces_by_word(const MbVersions *versions, const char *text);

void mb_pieces_clear(MbPieces *pieces);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbPieces, mb_pieces_clear)

/* A stretch of pieces, borrowed. */
typedef struct {
    MbSpan texts;
    MbSpan masks;
    GPtrArray **tokens;
} MbRun;

MbRun mb_run_of(const MbPieces *pieces);
MbRun mb_run_slice(MbRun run, MbExtent extent);

/* Returns an array that lends all its MbTokens. */
GPtrArray *mb_run_tokens(MbRun run);
