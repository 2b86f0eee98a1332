/* Carries libgit2's smart protocol to one remote: over libcurl, or through a program such as ssh. */
#pragma once

#include "bot/git/address.h"
#include "bot/git/listing.h"
#include "bot/git/private.h"

typedef struct MbTransport MbTransport;

/* How bytes reach a server. In an error, MB_ERROR_NETWORK and MB_ERROR_RATE_LIMIT mean that the fault may pass. */
typedef struct {
    /* Whether each request is an exchange of its own. If not, one exchange lasts from the list of refs to the end. */
    bool stateless;
    /* Begins an exchange with @service ("git-upload-pack"). The first of a conversation has @lists_refs set. */
    bool (*begin)(MbTransport *transport, const char *service, bool lists_refs, GError **error);
    bool (*write)(MbTransport *transport, const char *data, size_t size, GError **error);
    /* Reads at least one byte. The protocol marks its own end, so the end of the stream is a fault. */
    bool (*read)(MbTransport *transport, char *data, size_t size, size_t *count, GError **error);
    void (*end)(MbTransport *transport);
    void (*clear)(MbTransport *transport); /* may be NULL */
} MbChannel;

/* Each channel's own state begins with this. */
struct MbTransport {
    const MbChannel *channel;
    const MbAddress *address;
    MbInterest interest; /* while a conversation begins */
    GError *fault;       /* the first in this conversation: libgit2 can pass on no more than a number */
    long wanted_pause;   /* the seconds for which the server asked us to stay away, or 0 */
};

/* Both borrow @address, and keep nameless temporary files in @directory. */
MbTransport *mb_transport_new_http(const MbAddress *address, const char *token, const char *directory);
MbTransport *mb_transport_new_program(const MbAddress *address, const char *directory);
void mb_transport_free(MbTransport *transport);

/* Makes libgit2's handle for @address, not yet connected. Returns libgit2's code. */
int mb_transport_new_remote(git_remote **remote, MbRepo *repo, const MbAddress *address);

/* Begins a conversation, and returns a remote that has the server's refs of @interest. */
git_remote *mb_transport_connect(MbTransport *transport, MbRepo *repo, git_direction direction, MbInterest interest,
                                 GError **error);

/* Sets the error for a failed call on such a remote, and returns false. */
bool mb_transport_fail(MbTransport *transport, GError **error);

/* Whether to try again after @fault ended attempt number @attempt, counted from 0. If so, it has paused. */
bool mb_transport_pause_for_retry(MbTransport *transport, const GError *fault, int attempt);
