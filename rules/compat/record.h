/* Edits compat.rules in the text of a configuration file, keeping all its other bytes. */
#pragma once

#include "rules/compat/rule.h"

/* Returns @text ("" for a missing file) with @after in the place of @before, which is found as by mb_pin_rules_find.
 * Without @before, or if that is not there, @after is added; without @after, @before is removed. The result is parsed
 * again. Fails with MB_ERROR_CONFIG, naming @file, if either text is invalid or the layout allows no safe edit. */
char *mb_record_edit(const char *file, const char *text, const MbPinRule *before, const MbPinRule *after,
                     GError **error);
