/* The connections of one listener, and the time and memory that each may take. Nothing goes by a client's address:
 * behind a proxy, the forge and every stranger have the same one.
 *
 * 1. A client that is being served is never cut off.
 * 2. Any other is cut off when its time is up, or when it has waited longest and a newcomer needs its place.
 * 3. Each client may buffer an ordinary delivery, whatever the others hold.
 *
 * Any thread may call. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MB_CLIENT_LIMIT 256

typedef struct MbClients MbClients;
typedef struct MbClient MbClient;

/* A client has @seconds to begin a request, as long to finish it, and as long to take the reply. */
MbClients *mb_clients_new(unsigned seconds);

/* Serves nobody new, and waits for those being served. They get a moment to take their replies. */
void mb_clients_drain(MbClients *clients);

/* Every client must have left. */
void mb_clients_free(MbClients *clients);

/* @fd has to stay open until the client has left. */
MbClient *mb_client_arrive(MbClients *clients, int fd);
void mb_client_leave(MbClient *client);

void mb_client_begin_request(MbClient *client);

/* Asks to hold @size bytes in all until the request ends. If refused, the client counts as holding none. */
bool mb_client_hold(MbClient *client, size_t size);

/* Returns false if the listener is stopping. */
bool mb_client_begin_service(MbClient *client);
void mb_client_end_service(MbClient *client);

/* Returns false if the client was cut off. */
bool mb_client_end_request(MbClient *client);
