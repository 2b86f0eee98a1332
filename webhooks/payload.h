/* Turns the body of a delivery, whose signature has been checked, into an event. */
#pragma once

#include "webhooks/event.h"

typedef enum {
    MB_PAYLOAD_MALFORMED, /* no JSON object, bare or in a form's field `payload` */
    MB_PAYLOAD_TOO_DEEP,
    MB_PAYLOAD_TOO_MANY_VALUES,
} MbPayloadFault;

/* @name and @delivery are the headers' values, or NULL. @body is scratch space afterwards. A field that is missing or
 * of the wrong type is no fault: the event lacks that fact. Returns NULL and stores *fault otherwise. */
MbEvent *mb_payload_parse(const char *name, const char *delivery, char *body, size_t size, MbPayloadFault *fault);
