/* Gets a registry's document, and caches the little of it that matters. */
#pragma once

#include <jansson.h>

#include "bot/registry/source.h"
#include "bot/sys/http.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct MbFetcher MbFetcher;

MbFetcher *mb_fetcher_new(void);
void mb_fetcher_free(MbFetcher *fetcher);
const char *mb_fetcher_get_directory(const MbFetcher *fetcher);

typedef struct {
    const char *url; /* where the redirects ended */
    const MbHttpReply *reply;
    FILE *file; /* holds the body of a large document */
} MbDocument;

typedef struct {
    const char *url;
    const char *accept;
    size_t size_limit;
    bool is_large;
    bool is_optional;   /* a refusal counts as its absence */
    bool is_anonymous;  /* no credentials go with it */
    bool ignores_cache; /* what an earlier @reduce made is gone */
    /* Checks the document, and returns what is to be kept of it. @subject is handed on. */
    json_t *(*reduce)(const MbDocument *document, const char *subject, GError **error);
    const char *subject;
} MbFetch;

/* Returns what @reduce made of the document, now or earlier; JSON's null if there is no such document. A failure is
 * never covered up with an old answer. */
json_t *mb_fetch(MbFetcher *fetcher, const MbSource *source, const MbFetch *fetch, GError **error);

/* Fails with MB_ERROR_NETWORK, saying that the reply is not @expected. Returns NULL. */
json_t *mb_fetch_fail_nonsense(GError **error, const char *expected);

/* Lends the body without a byte order mark. */
const char *mb_document_get_text(const MbDocument *document);

/* Returns NULL if the body is not JSON. */
json_t *mb_document_parse_json(const MbDocument *document);
