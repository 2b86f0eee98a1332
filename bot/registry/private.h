/* What each registry provides. Names and versions have been checked before they get here. */
#pragma once

#include "bot/registry/fetch.h"
#include "bot/registry/registry.h"

typedef struct {
    MbFetcher *fetcher;
    const MbSource *source;
    const char *package;
} MbLookup;

/* A version may be added in any order and more than once; one that is not valid is dropped later. */
void mb_registry_add_release(GPtrArray *releases, const char *version, int64_t time, bool is_yanked);
void mb_registry_add_need(GPtrArray *needs, const char *name, const char *range, const char *extra);

/* Returns the seconds since the epoch of an ISO 8601 string; 0 for anything else. */
int64_t mb_registry_parse_time(const json_t *text);

bool mb_registry_python_releases(const MbLookup *lookup, GPtrArray *releases, GError **error);
bool mb_registry_python_needs(const MbLookup *lookup, const char *version, GPtrArray *needs, GError **error);
bool mb_registry_npm_releases(const MbLookup *lookup, GPtrArray *releases, GError **error);
bool mb_registry_npm_needs(const MbLookup *lookup, const char *version, GPtrArray *needs, GError **error);
bool mb_registry_conda_releases(const MbLookup *lookup, GPtrArray *releases, GError **error);
bool mb_registry_conda_needs(const MbLookup *lookup, const char *version, GPtrArray *needs, GError **error);
bool mb_registry_maven_releases(const MbLookup *lookup, GPtrArray *releases, GError **error);
bool mb_registry_maven_needs(const MbLookup *lookup, const char *version, GPtrArray *needs, GError **error);

/* Returns the links of a page of the simple API as the `files` of its JSON form; NULL if the page is cut short,
 * or has too many. */
json_t *mb_simple_html_read(const char *page);

/* Hands each record of a conda repodata.json, plain or zstd, to @take; a withdrawn file comes as {name, version,
 * removed}. Returns false if @file is no whole index. */
bool mb_repodata_read(FILE *file, void (*take)(const json_t *record, void *context), void *context);
