/* Reads the text around a match for signs that it is meant to stay at its version. */
#pragma once

#include "rules/release/mentions.h"

/* Whether a checksum on its line or the next would no longer fit. @text is the file that holds @mention. */
bool mb_context_has_checksum(const char *text, const MbMention *mention);

/* Whether it speaks of that one release: "added in acme-1.4.0", "acme==1.4.0 or later", an old version to compare. */
bool mb_context_looks_back(const char *text, const MbMention *mention);

/* Whether it is part of an archive's name, as in acme-1.4.0-bin.tar.gz. */
bool mb_context_names_archive(const char *text, const MbMention *mention);
