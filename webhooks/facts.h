/* What the payloads of GitHub and Gitea say. */
#pragma once

#include "webhooks/event.h"

#include <jansson.h>

/* Returns the event called @name, with all but its delivery's id. Any @payload will do. */
MbEvent *mb_facts_read(const char *name, const json_t *payload);
