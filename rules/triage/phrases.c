/* The telling phrases of a log. An alternation in PCRE2 would take longer than all the rest of the reading. */
#include "rules/triage/phrases.h"

#include <stdint.h>

/* In lower case, and at least as long as a Window. */
static const struct {
    const char *text;
    MbPhrase kind;
} phrases[] = {
    { "lost communication with the server", MB_PHRASE_RUNNER },
    { "runner has received a shutdown signal", MB_PHRASE_RUNNER },
    { "was not acquired by runner", MB_PHRASE_RUNNER },
    { "hosted runner encountered an error", MB_PHRASE_RUNNER },
    { "github actions has encountered an internal error", MB_PHRASE_RUNNER },
    { "job failed (system failure)", MB_PHRASE_RUNNER },
    { "no space left on device", MB_PHRASE_DISK },
    { "not enough space on the disk", MB_PHRASE_DISK },
    { "disk quota exceeded", MB_PHRASE_DISK },
    { "code enospc", MB_PHRASE_DISK },
    { "could not resolve host", MB_PHRASE_NETWORK },
    { "temporary failure in name resolution", MB_PHRASE_NETWORK },
    { "temporary failure resolving", MB_PHRASE_NETWORK },
    { "network is unreachable", MB_PHRASE_NETWORK },
    { "no route to host", MB_PHRASE_NETWORK },
    { "connection reset", MB_PHRASE_NETWORK },
    { "connection timed out", MB_PHRASE_NETWORK },
    { "connection broken", MB_PHRASE_NETWORK },
    { "read timed out", MB_PHRASE_NETWORK },
    { "max retries exceeded with url", MB_PHRASE_NETWORK },
    { "remote end closed connection", MB_PHRASE_NETWORK },
    { "remote end hung up unexpectedly", MB_PHRASE_NETWORK },
    { "rpc failed; curl", MB_PHRASE_NETWORK },
    { "failed to connect to", MB_PHRASE_NETWORK },
    { "couldn't connect to", MB_PHRASE_NETWORK },
    { "tls handshake timeout", MB_PHRASE_NETWORK },
    { "i/o timeout", MB_PHRASE_NETWORK },
    { "error sending request for url", MB_PHRASE_NETWORK },
    { "http 000 connection failed", MB_PHRASE_NETWORK },
    { "econnreset", MB_PHRASE_NETWORK },
    { "etimedout", MB_PHRASE_NETWORK },
    { "eai_again", MB_PHRASE_NETWORK },
    { "socket hang up", MB_PHRASE_NETWORK },
    { "bad gateway", MB_PHRASE_NETWORK },
    { "service unavailable", MB_PHRASE_NETWORK },
    { "gateway timeout", MB_PHRASE_NETWORK },
    { "gateway time-out", MB_PHRASE_NETWORK },
    { "returned error: 50", MB_PHRASE_NETWORK },
    { "too many requests", MB_PHRASE_NETWORK },
    { "toomanyrequests", MB_PHRASE_NETWORK },
    { "localhost", MB_PHRASE_LOOPBACK },
    { "127.0.0.1", MB_PHRASE_LOOPBACK },
    { "retrying", MB_PHRASE_RETRY },
    { "will retry", MB_PHRASE_RETRY },
    { "trying again", MB_PHRASE_RETRY },
    { "exit code", MB_PHRASE_EXIT },
    { "exit status", MB_PHRASE_EXIT },
    { "operation was canceled", MB_PHRASE_EXIT },
    { "did not complete successfully", MB_PHRASE_EXIT },
    { "complete log of this run", MB_PHRASE_EXIT },
    { "resolutionimpossible", MB_PHRASE_RESOLVER },
    { "have conflicting dependencies", MB_PHRASE_RESOLVER },
    { "no matching distribution found for", MB_PHRASE_RESOLVER },
    { "find a version that satisfies", MB_PHRASE_RESOLVER },
    { "no solution found when resolving", MB_PHRASE_RESOLVER },
    { "we can conclude that", MB_PHRASE_RESOLVER },
    { "version solving failed", MB_PHRASE_RESOLVER },
    { "could not solve for environment specs", MB_PHRASE_RESOLVER },
    { "unsatisfiableerror", MB_PHRASE_RESOLVER },
    { "packagesnotfounderror", MB_PHRASE_RESOLVER },
    { "code eresolve", MB_PHRASE_RESOLVER },
    { "code etarget", MB_PHRASE_RESOLVER },
    { "(from versions: none)", MB_PHRASE_NO_VERSIONS },
    { ": error:", MB_PHRASE_BUILD },
    { ": fatal error", MB_PHRASE_BUILD },
    { "): error ", MB_PHRASE_BUILD },
    { "undefined reference to", MB_PHRASE_BUILD },
    { "segmentation fault", MB_PHRASE_BUILD },
    { "changed significantly since poetry.lock", MB_PHRASE_BUILD },
    { "the nvidia", MB_PHRASE_DRIVER },
    { "driver's", MB_PHRASE_DRIVER },
    { "driver version: ", MB_PHRASE_DRIVER },
    { "pip freeze", MB_PHRASE_LISTING },
    { "pip3 freeze", MB_PHRASE_LISTING },
    { "poetry show", MB_PHRASE_LISTING },
    { ", but you have ", MB_PHRASE_CLASH },
};

typedef uint64_t Window;

enum {
    BUCKET_BITS = 13
};

/* The phrases by the hash of their first bytes. Both hold an index plus one, or 0 for none. */
typedef struct {
    uint8_t first[1 << BUCKET_BITS];
    uint8_t next[G_N_ELEMENTS(phrases)];
} Index;

static size_t bucket_of(const char *text)
{
    Window window = 0;
    memcpy(&window, text, sizeof window);
    return (size_t)(((window | 0x2020202020202020U) * 0x9e3779b97f4a7c15U) >> (64 - BUCKET_BITS));
}

static const Index *get_index(void)
{
    static Index *cache;
    if (g_once_init_enter(&cache)) {
        Index *index = g_new0(Index, 1);
        for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
            g_assert(strlen(phrases[i].text) >= sizeof(Window));
            uint8_t *first = &index->first[bucket_of(phrases[i].text)];
            index->next[i] = *first;
            *first = (uint8_t)(i + 1);
        }
        g_once_init_leave(&cache, index);
    }
    return cache;
}

static bool starts_with(const char *text, const char *phrase)
{
    for (; *phrase; text++, phrase++)
        if ((g_ascii_isupper(*text) ? *text | 0x20 : *text) != *phrase)
            return false;
    return true;
}

unsigned mb_phrases_find(const MbRunLine *line)
{
    if (line->length < sizeof(Window))
        return 0;
    const Index *index = get_index();
    unsigned found = 0;
    for (size_t at = 0; at + sizeof(Window) <= line->length; at++)
        for (unsigned i = index->first[bucket_of(line->text + at)]; i; i = index->next[i - 1])
            if (starts_with(line->text + at, phrases[i - 1].text))
                found |= phrases[i - 1].kind;
    return found;
}
