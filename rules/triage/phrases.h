/* Finds, in one pass and in any case, the phrases that mean something wherever they stand in a line of a log. */
#pragma once

#include "rules/triage/lines.h"

typedef enum {
    MB_PHRASE_RUNNER = 1 << 0,
    MB_PHRASE_DISK = 1 << 1,
    MB_PHRASE_NETWORK = 1 << 2,
    MB_PHRASE_CONFIGURED = 1 << 3, /* not found here: one of the repository's patterns */
    MB_PHRASE_LOOPBACK = 1 << 4,
    MB_PHRASE_RETRY = 1 << 5,
    MB_PHRASE_EXIT = 1 << 6, /* only passes on that something else failed */
    MB_PHRASE_RESOLVER = 1 << 7,
    MB_PHRASE_NO_VERSIONS = 1 << 8,
    MB_PHRASE_BUILD = 1 << 9,
    MB_PHRASE_DRIVER = 1 << 10,
    MB_PHRASE_LISTING = 1 << 11,
    MB_PHRASE_CLASH = 1 << 12,
} MbPhrase;

#define MB_PHRASES_OF_FAULTS (MB_PHRASE_RUNNER | MB_PHRASE_DISK | MB_PHRASE_NETWORK | MB_PHRASE_CONFIGURED)

/* Returns the MbPhrases in @line. */
unsigned mb_phrases_find(const MbRunLine *line);
