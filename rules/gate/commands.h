/* Finds the commands in a comment. */
#pragma once

#include <glib.h>

typedef struct {
    char *name;     /* in lower case, without the slash: "merge" */
    char *argument; /* the rest of its line, trimmed; may be "" */
} MbSaid;

#define MB_COMMANDS_PER_COMMENT 10

/* Returns an MbSaid for each line that opens with /WORD and that Markdown shows as the writer's own words: not in a
 * quote, code or HTML. Whether there is such a command is the caller's business. */
GPtrArray *mb_commands_read(const char *comment);
