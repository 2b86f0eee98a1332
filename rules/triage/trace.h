/* What a traceback tells of installed packages: which of them lie between the project's own code and the error. */
#pragma once

#include "rules/triage/lines.h"

#define MB_QUOTE_SIZE 400 /* of a line that is kept */
#define MB_MODULE_SIZE 80
#define MB_TRACE_DEPTH 6

typedef struct {
    bool is_npm;
    char name[MB_MODULE_SIZE]; /* `google.protobuf.internal`, `@scope/name` */
} MbModule;

typedef struct {
    size_t count;
    MbModule modules[MB_TRACE_DEPTH]; /* innermost first; none if the project's own code raised the error */
    bool has_own_frame;
    char frame[MB_QUOTE_SIZE];  /* the innermost, or empty */
    char source[MB_QUOTE_SIZE]; /* the line of code there, or empty */
} MbTrace;

void mb_trace_clear(MbTrace *trace);

/* Each returns whether @line is a frame, and adds it if so. Python lists the innermost last, and Node first. */
bool mb_trace_read_python(MbTrace *trace, const MbRunLine *line);
bool mb_trace_read_node(MbTrace *trace, const MbRunLine *line);

/* Finds the installed module that the first @length bytes of @path lie in. */
bool mb_module_from_path(const char *path, size_t length, MbModule *module);
