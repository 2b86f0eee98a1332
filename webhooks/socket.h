/* The addresses of a listener: the one that it binds, and those by which clients may call it. */
#pragma once

#include "rules/error.h"

/* Returns a socket that listens on @address (HOST:PORT, [::1]:PORT or :PORT), and stores in *bound the address with the
 * port that it got. Returns -1 with MB_ERROR_CONFIG. */
int mb_socket_listen(const char *address, char **bound, GError **error);

/* Whether a Host @header, which may be NULL, is one of @names, `localhost` or a numeric address. Any other name may be
 * one that a web page has pointed at this machine to read from it. */
bool mb_socket_host_is_known(const char *header, const char *const *names);
