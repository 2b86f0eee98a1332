/* Splits Python source into tokens, far enough to tell strings from code and to pair brackets. */
#pragma once

#include "rules/error.h"

typedef enum {
    MB_PYTHON_WORD,   /* a name, a keyword or a number */
    MB_PYTHON_STRING, /* its text and place are those between the quotes, with escapes as written */
    MB_PYTHON_OPEN,
    MB_PYTHON_CLOSE,
    MB_PYTHON_OPERATOR,
    MB_PYTHON_END, /* of a statement */
} MbPythonKind;

typedef struct {
    MbPythonKind kind;
    char *text;
    size_t start;
    size_t column;
    size_t span; /* of an opening bracket: how many tokens further on it is closed */
} MbPythonToken;

/* Returns MbPythonTokens, of which the first and the last are ends. Fails with MB_ERROR_CONFIG, as "line 3: …", on a
 * string or bracket that is not closed, and on nesting deeper than 100. */
GArray *mb_python_tokenize(const char *text, GError **error);
