/* Fits a channel to libgit2's smart protocol. It is chosen for each conversation, so no state is the process's. */
#include "bot/git/transport.h"

#include <git2/sys/transport.h>

#include "bot/sys/log.h"
#include "bot/sys/pause.h"

enum {
    ATTEMPTS = 4,
    LONGEST_PAUSE_S = 60,
    LISTING_LIMIT_MIB = 256, /* about four million refs */
    READ_SIZE = 64 * 1024,
};

typedef struct {
    git_smart_subtransport base;
    git_smart_subtransport_stream stream;
    MbTransport *transport;
    bool awaits_listing;
    GByteArray *listing; /* what libgit2 has yet to read of it */
} Adapter;

static GByteArray *read_listing(MbTransport *transport, GError **error)
{
    g_autoptr(GByteArray) received = g_byte_array_new();
    g_autofree char *piece = g_malloc(READ_SIZE);
    for (size_t checked = 0, count = 0; !mb_listing_is_complete(received, &checked);) {
        if (received->len > LISTING_LIMIT_MIB * 1024 * 1024) {
            mb_fail(error, MB_ERROR_FORGE,
                    "the server lists more than %d MiB of refs; have it hide those of pull requests",
                    LISTING_LIMIT_MIB);
            return NULL;
        }
        if (!transport->channel->read(transport, piece, READ_SIZE, &count, error))
            return NULL;
        g_byte_array_append(received, (const guint8 *)piece, (guint)count);
    }
    return mb_listing_narrow(received, transport->interest);
}

static int read_stream(git_smart_subtransport_stream *stream, char *data, size_t size, size_t *count)
{
    Adapter *adapter = (Adapter *)stream->subtransport;
    MbTransport *transport = adapter->transport;
    *count = 0;
    if (adapter->awaits_listing && !transport->fault)
        adapter->listing = read_listing(transport, &transport->fault);
    adapter->awaits_listing = false;
    if (transport->fault)
        return -1;
    if (!adapter->listing || adapter->listing->len == 0)
        return transport->channel->read(transport, data, size, count, &transport->fault) ? 0 : -1;
    *count = MIN(size, adapter->listing->len);
    memcpy(data, adapter->listing->data, *count);
    g_byte_array_remove_range(adapter->listing, 0, (guint)*count);
    return 0;
}

static int write_stream(git_smart_subtransport_stream *stream, const char *data, size_t size)
{
    MbTransport *transport = ((Adapter *)stream->subtransport)->transport;
    return !transport->fault && transport->channel->write(transport, data, size, &transport->fault) ? 0 : -1;
}

static void end_stream(git_smart_subtransport_stream *stream)
{
    Adapter *adapter = (Adapter *)stream->subtransport;
    g_clear_pointer(&adapter->listing, g_byte_array_unref);
    adapter->transport->channel->end(adapter->transport);
}

static int begin_stream(git_smart_subtransport_stream **stream, git_smart_subtransport *subtransport,
                        G_GNUC_UNUSED const char *url, git_smart_service_t action)
{
    Adapter *adapter = (Adapter *)subtransport;
    MbTransport *transport = adapter->transport;
    bool lists_refs = action == GIT_SERVICE_UPLOADPACK_LS || action == GIT_SERVICE_RECEIVEPACK_LS;
    bool fetches = action == GIT_SERVICE_UPLOADPACK_LS || action == GIT_SERVICE_UPLOADPACK;
    const char *service = fetches ? "git-upload-pack" : "git-receive-pack";
    if (transport->fault)
        return -1;
    if ((lists_refs || transport->channel->stateless) &&
        !transport->channel->begin(transport, service, lists_refs, &transport->fault))
        return -1;
    adapter->awaits_listing = lists_refs;
    *stream = &adapter->stream;
    return 0;
}

static int close_adapter(G_GNUC_UNUSED git_smart_subtransport *subtransport)
{
    return 0;
}

static void free_adapter(git_smart_subtransport *subtransport)
{
    g_free(subtransport);
}

static int new_adapter(git_smart_subtransport **subtransport, G_GNUC_UNUSED git_transport *owner, void *transport)
{
    Adapter *adapter = g_new(Adapter, 1);
    *adapter = (Adapter){
        .base = { .action = begin_stream, .close = close_adapter, .free = free_adapter },
        .stream = { .subtransport = &adapter->base, .read = read_stream, .write = write_stream, .free = end_stream },
        .transport = transport,
    };
    *subtransport = &adapter->base;
    return 0;
}

static int new_smart_transport(git_transport **smart, git_remote *owner, void *payload)
{
    MbTransport *transport = payload;
    git_smart_subtransport_definition definition = { new_adapter, transport->channel->stateless, transport };
    return git_transport_smart(smart, owner, &definition);
}

int mb_transport_new_remote(git_remote **remote, MbRepo *repo, const MbAddress *address)
{
    /* The address is final. Besides, libgit2 1.5 leaks 20 kB for each setting that it searches for a rewrite. */
    git_remote_create_options options = { .version = GIT_REMOTE_CREATE_OPTIONS_VERSION,
                                          .repository = repo->git,
                                          .flags = GIT_REMOTE_CREATE_SKIP_INSTEADOF };
    return git_remote_create_with_opts(remote, address->shown, &options);
}

git_remote *mb_transport_connect(MbTransport *transport, MbRepo *repo, git_direction direction, MbInterest interest,
                                 GError **error)
{
    g_clear_error(&transport->fault);
    transport->wanted_pause = 0;
    transport->interest = interest;

    git_remote_callbacks callbacks;
    git_remote_init_callbacks(&callbacks, GIT_REMOTE_CALLBACKS_VERSION);
    callbacks.transport = new_smart_transport;
    callbacks.payload = transport;
    g_autoptr(git_remote) remote = NULL;
    if (mb_transport_new_remote(&remote, repo, transport->address) == 0 &&
        git_remote_connect(remote, direction, &callbacks, NULL, NULL) == 0)
        return g_steal_pointer(&remote);
    mb_transport_fail(transport, error);
    return NULL;
}

bool mb_transport_fail(MbTransport *transport, GError **error)
{
    if (transport->fault) {
        g_propagate_error(error, g_error_copy(transport->fault));
        return false;
    }
    const git_error *last = git_error_last();
    if (last && last->klass == GIT_ERROR_NET)
        return mb_fail(error, MB_ERROR_FORGE, "git's protocol failed (%s); check that git itself can use this remote",
                       last->message);
    return mb_fail_git(error, "the transfer failed");
}

bool mb_transport_pause_for_retry(MbTransport *transport, const GError *fault, int attempt)
{
    bool may_pass = fault->code == MB_ERROR_NETWORK ||
                    (fault->code == MB_ERROR_RATE_LIMIT && mb_pause_is_bearable(transport->wanted_pause));
    if (!may_pass || attempt + 1 >= ATTEMPTS || transport->wanted_pause > LONGEST_PAUSE_S)
        return false;
    mb_log(MB_LOG_DEBUG, "trying %s again: %s", transport->address->shown, fault->message);
    mb_pause((double)transport->wanted_pause);
    mb_pause_before_retry(attempt);
    return true;
}

void mb_transport_free(MbTransport *transport)
{
    if (!transport)
        return;
    if (transport->channel->clear)
        transport->channel->clear(transport);
    g_clear_error(&transport->fault);
    g_free(transport);
}
