/* An HTTP listener: pages on GET and, for the door, signed deliveries on POST /webhook. */
#pragma once

#include "webhooks/event.h"

typedef struct MbListener MbListener;

typedef struct {
    unsigned status;
    const char *type; /* the Content-Type; NULL for plain text */
    char *body;       /* the listener frees it */
} MbPage;

typedef struct {
    const char *address; /* HOST:PORT, [::1]:PORT or :PORT. Port 0 takes a free one. */
    unsigned timeout;    /* seconds for a whole request to arrive; 0 for 30 */
    /* Callbacks run on several threads at once, and may block. */
    void *data;

    /* Answers a GET or HEAD. Returns a status of 0 for a path that it does not know. */
    MbPage (*on_page)(const char *path, GHashTable *query, void *data);
    /* If set, a Host header must be one of these names, `localhost` or a numeric address; ends in NULL. */
    const char *const *hosts;
    const char *policy; /* the pages' Content-Security-Policy; NULL for one that allows no form to another site */

    /* Only the door has the rest. */
    const char *const *secrets; /* one or two; ends in NULL */
    MbPage (*on_event)(const MbEvent *event, void *data);
    void (*on_refusal)(unsigned status, const char *reason, void *data); /* @reason is a fixed text of ours */
} MbListenerSettings;

/* Copies @settings, and borrows all that it points at. Fails with MB_ERROR_CONFIG. */
MbListener *mb_listener_start(const MbListenerSettings *settings, GError **error);

/* Lends HOST:PORT, with the port that it really has. */
const char *mb_listener_get_address(const MbListener *listener);

/* Takes no more requests, answers those that are in a callback, and frees it. Accepts NULL. */
void mb_listener_stop(MbListener *listener);
