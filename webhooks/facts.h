/* What the payloads of GitHub and Gitea say. */
#pragma once

#include "webhooks/event.h"

#include <jansson.h>

/* Whether any fact lies under a member called @key, which need not end in a NUL. */
bool mb_facts_use_key(const char *key, size_t length);

/* Returns the event called @name, with all but its delivery's id. Any @payload will do. */
MbEvent *mb_facts_read(const char *name, const json_t *payload);
