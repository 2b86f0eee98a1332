/* What each scheme supplies to the table in scheme.c. */
#pragma once

#include "rules/versions/scheme.h"

/* In bytes. They bound every loop and recursion in the schemes. */
enum {
    MB_LONGEST_VERSION = 1024,
    MB_LONGEST_RANGE = 8192,
    MB_DEEPEST_PARENTHESES = 64,
};

typedef struct {
    const char *name; /* as messages show it */
    const char *version_example;
    const char *range_example;
    /* Returns the scheme's own form of a version, or NULL if @text is none. */
    void *(*parse)(const char *text);
    GDestroyNotify free;
    int (*compare)(const void *a, const void *b);
    bool (*is_prerelease)(const void *version);
    /* Returns whether @range is valid. All of it is read, even where its start settles *matches. */
    bool (*match)(const char *range, const void *version, bool *matches);
} MbSchemeRules;

extern const MbSchemeRules mb_scheme_pep440;
extern const MbSchemeRules mb_scheme_conda;
extern const MbSchemeRules mb_scheme_semver;
extern const MbSchemeRules mb_scheme_maven;

#define MB_DIGITS "0123456789"

/* Whether @text is digits alone, and at least one. */
bool mb_is_digits(const char *text);

/* Compares two runs of digits of any length, by value. An empty run is zero. */
int mb_digits_compare(const char *a, const char *b);

/* Whether @order, the result of a comparison, satisfies @relation: `<`, `<=`, `==`, `=`, `>=` or `>`. */
bool mb_order_satisfies(int order, const char *relation);
