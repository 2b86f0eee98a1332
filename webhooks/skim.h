/* Cuts a JSON text down to the members that are read. jansson can skip nothing, and building values that nobody looks
 * at would be most of the work of taking a delivery. */
#pragma once

#include "webhooks/payload.h"

typedef bool MbKeyFilter(const char *key, size_t length);

/* Drops from @json, in place and at any depth, each member whose key @is_read refuses. What is dropped has to be JSON
 * in its structure, but its texts and numbers are not decoded. Stores the new *size, and in *cost about how many bytes
 * parsing the rest takes. Returns false and stores *fault if it is malformed or past a limit. */
bool mb_json_skim(char *json, size_t *size, MbKeyFilter *is_read, size_t *cost, MbPayloadFault *fault);
