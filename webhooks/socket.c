/* Reads a listener's addresses, and opens its socket. */
#include "webhooks/socket.h"

#include "rules/pattern.h"
#include "rules/text.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct addrinfo Addresses;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addresses, freeaddrinfo)

static MbMatch *split_address(const char *text)
{
    static MbPattern *cache;
    const MbPattern *pattern = mb_pattern_builtin(
        &cache, "(?:\\[(?<host>[\\w:.%]+)\\]|(?<host>[\\w.-]*))(?::(?<port>\\d{1,5}))?", MB_PATTERN_WHOLE);
    return mb_pattern_match(pattern, text, NULL);
}

/* Returns -1 and sets errno on failure. */
static int listen_on(const Addresses *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    const int yes = 1;
    const int no = 0;
    /* A restart need not wait for the last run's connections to time out. */
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    if (address->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
    if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static const char *advice_for(int cause)
{
    if (cause == EADDRINUSE)
        return "stop what listens there, or choose another port";
    return cause == EACCES ? "choose a port above 1023" : "give an address of this machine";
}

static int listen_on_host(const char *address, const char *host, const char *port, GError **error)
{
    g_autoptr(Addresses) found = NULL;
    int rc = getaddrinfo(host, port, &(Addresses){ .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, &found);
    if (rc != 0) {
        mb_fail(error, MB_ERROR_CONFIG, "cannot listen on %s: %s; give an address of this machine", address,
                gai_strerror(rc));
        return -1;
    }
    int cause = 0;
    for (const Addresses *each = found; each && cause != EADDRINUSE; each = each->ai_next) {
        int fd = listen_on(each);
        if (fd >= 0)
            return fd;
        cause = errno;
    }
    mb_fail(error, MB_ERROR_CONFIG, "cannot listen on %s: %s; %s", address, g_strerror(cause), advice_for(cause));
    return -1;
}

static char *describe(int fd)
{
    struct sockaddr_storage address = { 0 };
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    if (getsockname(fd, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

int mb_socket_listen(const char *address, char **bound, GError **error)
{
    g_autoptr(MbMatch) match = split_address(address);
    g_autofree char *host = match ? mb_match_group(match, "host") : NULL;
    g_autofree char *port = match ? mb_match_group(match, "port") : NULL;
    if (!port || g_ascii_strtoull(port, NULL, 10) > UINT16_MAX) {
        g_autofree char *shown = mb_text_line(address);
        mb_fail(error, MB_ERROR_CONFIG, "cannot listen on '%s': write HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080",
                shown);
        return -1;
    }

    /* No host means every address: of both families, unless the machine lacks IPv6. */
    bool is_any = !host || !*host;
    int fd = is_any ? listen_on_host(address, "::", port, NULL) : -1;
    if (fd < 0)
        fd = listen_on_host(address, is_any ? "0.0.0.0" : host, port, error);
    if (fd >= 0)
        *bound = describe(fd);
    return fd;
}

bool mb_socket_host_is_known(const char *header, const char *const *names)
{
    g_autoptr(MbMatch) match = header ? split_address(header) : NULL;
    g_autofree char *host = match ? mb_match_group(match, "host") : NULL;
    if (!host || !*host)
        return false;
    for (const char *const *name = names; *name; name++)
        if (g_ascii_strcasecmp(host, *name) == 0 || g_ascii_strcasecmp(header, *name) == 0)
            return true;
    return g_ascii_strcasecmp(host, "localhost") == 0 || g_hostname_is_ip_address(host);
}
