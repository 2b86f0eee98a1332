/* Decides whether a number that looks like the project's version, or a ref to its branch, is one. */
#pragma once

#include "rules/release/bump.h"
#include "rules/release/own.h"

/* The file in which a mention stands. */
typedef struct {
    const MbBumpPlan *plan;
    const char *path;
    const char *text;
    MbPlace place;
    bool is_lock;
    size_t declaration; /* where the version that the file declares starts; SIZE_MAX if it declares none */
} MbBumpFile;

MbBumpFile mb_bump_file_read(const MbBumpPlan *plan, const char *path, const char *text, const GPtrArray *mentions);

/* Each returns NULL if @mention is to be rewritten, else why it is not. @is_exact: it is the old version or its line,
 * and not some other release of that line. A ref's @subject is as mb_ref_find_subject gives it. */
const char *mb_verdict_on_version(const MbBumpFile *file, const MbMention *mention, bool is_exact);
const char *mb_verdict_on_ref(const MbBumpFile *file, const MbMention *mention, const char *subject);
const char *mb_verdict_on_companion(const MbBumpFile *file, const MbMention *mention);
