/* What the files behind pins.h share. */
#pragma once

#include "bot/jobs/compat/pins.h"

/* Ends the title of each change of pins. A squashed pull request keeps its title, if nothing else. */
#define MB_PINS_MARK "[mergebot]"
/* Names one ban of the change. */
#define MB_BAN_TRAILER "Mergebot-Ban: "

/* Adds to @edits, an array of MbFiles, the file at @path with @text and @mode; an absent mode is a new file's. */
bool mb_pins_write_file(MbRepo *repo, GPtrArray *edits, const char *path, MbMode mode, const char *text,
                        GError **error);

/* Adds to @edits what lifting request.lift changes in the branch's tip, and to @remarks what it leaves. */
bool mb_pins_lift(MbManifests *manifests, MbPinRequest request, GPtrArray *edits, GPtrArray *remarks, GError **error);

/* Imposes @rule on pins->tree, and adds to the report. With @only, an array of MbFiles, it touches no others. */
bool mb_pins_impose(MbManifests *manifests, MbPins *pins, const MbPinRule *rule, const GPtrArray *only, GError **error);

/* Returns the commit, @tip or before it, that gave the file at @path its @entry. At a merge it follows the first parent
 * that has it. The search ends at a limit, or where a shallow clone does: then there is no commit and no error. */
MbCommit *mb_pins_find_last_change(MbRepo *repo, MbOid tip, const char *path, MbEntry entry, GError **error);
