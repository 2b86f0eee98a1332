/* A digest of a repository's branches, tags and default branch. While it stays the same, a fetch would bring nothing.
 */
#pragma once

#include "bot/git/remote.h"

/* Asks the server at the HTTP @url for its refs, once. It needs no mirror, and touches no file. */
char *mb_digest_of_server(const char *url, const char *token, GError **error);

/* The same for what @remote has fetched. */
char *mb_digest_of_fetched(MbRemote *remote, GError **error);
