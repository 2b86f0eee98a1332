/* Keeps slow, idle and greedy clients from crowding out the forge. */
#include "webhooks/clients.h"

#include <malloc.h>
#include <sys/socket.h>

enum {
    OWN_BYTES = 128 << 10,   /* what each client may buffer */
    SHARED_BYTES = 64 << 20, /* what all together may buffer beyond that */
    LARGE_BLOCK = 1 << 20,
    QUIET_TIME = G_USEC_PER_SEC, /* without a request, after which free memory goes back to the system */
    LAST_REPLY_TIME = G_USEC_PER_SEC,
};

typedef enum {
    WAITING, /* for a request, or the rest of one */
    SERVED,
    REPLYING,
    CUT_OFF,
} State;

struct MbClient {
    MbClients *clients;
    int fd;
    State state;
    int64_t since;
    size_t shared_bytes;
    GList link; /* in the queue, if WAITING or REPLYING */
};

struct MbClients {
    GMutex mutex; /* guards all here and in each client */
    GCond stopping;
    GCond progress;
    GThread *watch;
    int64_t patience;
    GQueue queue;                 /* those whose time is running, the longest waiting first */
    unsigned counts[CUT_OFF + 1]; /* by state */
    size_t shared_bytes;
    int64_t last_change; /* 0 once memory has been given back */
    bool is_stopping;
};

static bool is_timed(State state)
{
    return state == WAITING || state == REPLYING;
}

static void enter_state(MbClient *client, State state)
{
    MbClients *clients = client->clients;
    client->state = state;
    client->since = clients->last_change = g_get_monotonic_time();
    clients->counts[state]++;
    if (is_timed(state))
        g_queue_push_tail_link(&clients->queue, &client->link);
}

static void leave_state(MbClient *client)
{
    MbClients *clients = client->clients;
    clients->counts[client->state]--;
    if (is_timed(client->state))
        g_queue_unlink(&clients->queue, &client->link);
    g_cond_signal(&clients->progress);
}

static void change_state(MbClient *client, State state)
{
    if (client->state == CUT_OFF)
        return;
    leave_state(client);
    enter_state(client, state);
}

/* The client's own thread wakes up, and closes the socket. */
static void cut_off(MbClient *client)
{
    shutdown(client->fd, SHUT_RDWR);
    change_state(client, CUT_OFF);
}

/* Left alone, glibc keeps what the largest burst took in each of its arenas. */
static void keep_no_large_blocks(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    mallopt(M_TRIM_THRESHOLD, LARGE_BLOCK);
#endif
}

static void give_memory_back(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static void *watch(void *data)
{
    MbClients *clients = data;
    g_mutex_lock(&clients->mutex);
    while (!clients->is_stopping) {
        int64_t now = g_get_monotonic_time();
        MbClient *first;
        while ((first = g_queue_peek_head(&clients->queue)) && first->since + clients->patience <= now)
            cut_off(first);

        if (clients->last_change && clients->last_change + QUIET_TIME <= now) {
            clients->last_change = 0;
            g_mutex_unlock(&clients->mutex);
            give_memory_back();
            g_mutex_lock(&clients->mutex);
        } else {
            int64_t next = first ? MIN(first->since + clients->patience, now + QUIET_TIME) : now + QUIET_TIME;
            g_cond_wait_until(&clients->stopping, &clients->mutex, next);
        }
    }
    g_mutex_unlock(&clients->mutex);
    return NULL;
}

MbClients *mb_clients_new(unsigned seconds)
{
    keep_no_large_blocks();
    MbClients *clients = g_new0(MbClients, 1);
    g_mutex_init(&clients->mutex);
    g_cond_init(&clients->stopping);
    g_cond_init(&clients->progress);
    clients->patience = (int64_t)seconds * G_USEC_PER_SEC;
    clients->watch = g_thread_new("clients", watch, clients);
    return clients;
}

void mb_clients_drain(MbClients *clients)
{
    g_mutex_lock(&clients->mutex);
    clients->is_stopping = true;
    g_cond_signal(&clients->stopping);
    while (clients->counts[SERVED] > 0)
        g_cond_wait(&clients->progress, &clients->mutex);
    int64_t end = g_get_monotonic_time() + LAST_REPLY_TIME;
    while (clients->counts[REPLYING] > 0 && g_get_monotonic_time() < end)
        g_cond_wait_until(&clients->progress, &clients->mutex, end);
    g_mutex_unlock(&clients->mutex);
    g_thread_join(clients->watch);
}

void mb_clients_free(MbClients *clients)
{
    g_mutex_clear(&clients->mutex);
    g_cond_clear(&clients->stopping);
    g_cond_clear(&clients->progress);
    g_free(clients);
}

MbClient *mb_client_arrive(MbClients *clients, int fd)
{
    MbClient *client = g_new(MbClient, 1);
    *client = (MbClient){ .clients = clients, .fd = fd, .link.data = client };

    g_mutex_lock(&clients->mutex);
    enter_state(client, WAITING);
    if (clients->queue.length + clients->counts[SERVED] > MB_CLIENT_LIMIT)
        cut_off(g_queue_peek_head(&clients->queue));
    g_mutex_unlock(&clients->mutex);
    return client;
}

void mb_client_leave(MbClient *client)
{
    g_mutex_lock(&client->clients->mutex);
    leave_state(client);
    g_mutex_unlock(&client->clients->mutex);
    g_free(client);
}

void mb_client_begin_request(MbClient *client)
{
    g_mutex_lock(&client->clients->mutex);
    change_state(client, WAITING);
    g_mutex_unlock(&client->clients->mutex);
}

bool mb_client_hold(MbClient *client, size_t size)
{
    MbClients *clients = client->clients;
    size_t wanted = size > OWN_BYTES ? size - OWN_BYTES : 0;

    g_mutex_lock(&clients->mutex);
    clients->shared_bytes -= client->shared_bytes;
    bool fits = clients->shared_bytes + wanted <= SHARED_BYTES;
    client->shared_bytes = fits ? wanted : 0;
    clients->shared_bytes += client->shared_bytes;
    g_mutex_unlock(&clients->mutex);
    return fits;
}

bool mb_client_begin_service(MbClient *client)
{
    g_mutex_lock(&client->clients->mutex);
    bool may = !client->clients->is_stopping;
    if (may)
        change_state(client, SERVED);
    g_mutex_unlock(&client->clients->mutex);
    return may;
}

void mb_client_end_service(MbClient *client)
{
    g_mutex_lock(&client->clients->mutex);
    change_state(client, REPLYING);
    g_mutex_unlock(&client->clients->mutex);
}

bool mb_client_end_request(MbClient *client)
{
    mb_client_hold(client, 0);
    g_mutex_lock(&client->clients->mutex);
    change_state(client, WAITING);
    bool is_connected = client->state != CUT_OFF;
    g_mutex_unlock(&client->clients->mutex);
    return is_connected;
}
