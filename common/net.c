#include "common/net.h"

#include "common/files.h"
#include "common/loop.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>

typedef struct addrinfo Addresses;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addresses, freeaddrinfo)

static Addresses *resolve(const char *address, int port, GError **error)
{
    g_autofree char *service = g_strdup_printf("%d", port);
    Addresses *found = NULL;
    int status = getaddrinfo(address, service, &(Addresses){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        fail(error, "cannot resolve %s: %s", address, gai_strerror(status));
    return found;
}

static void set_option(int socket, int level, int option, int value)
{
    setsockopt(socket, level, option, &value, sizeof value);
}

int net_connect(const char *address, int port, double timeout, GError **error)
{
    g_autoptr(Addresses) found = resolve(address, port, error);
    if (!found)
        return -1;
    int cause = 0;
    for (Addresses *next = found; next; next = next->ai_next) {
        auto_close int connection = socket(next->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        net_set_timeout(connection, timeout);
        if (connection >= 0 && connect(connection, next->ai_addr, next->ai_addrlen) == 0)
            return g_steal_fd(&connection);
        cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    }
    errno = cause;
    fail_errno(error, "cannot connect to %s port %d", address, port);
    return -1;
}

static bool has_ipv6(void)
{
    auto_close int probe = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return probe >= 0;
}

int net_listen(const char *address, int port, GError **error)
{
    if (!address)
        address = has_ipv6() ? "::" : "0.0.0.0";
    g_autoptr(Addresses) found = resolve(address, port, error);
    if (!found)
        return -1;
    auto_close int listener =
        socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0) {
        set_option(listener, SOL_SOCKET, SO_REUSEADDR, true);
        set_option(listener, IPPROTO_TCP, TCP_NODELAY, true); /* which connections inherit */
        set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, false);
        if (bind(listener, found->ai_addr, found->ai_addrlen) == 0 &&
            listen(listener, SOMAXCONN) == 0)
            return g_steal_fd(&listener);
    }
    fail_errno(error, "cannot listen on %s port %d", address, port);
    return -1;
}

int net_local_port(int socket)
{
    struct sockaddr_in6 address = {0}; /* IPv4 keeps its port in the same place */
    getsockname(socket, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin6_port);
}

char *net_peer_address(int socket)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char text[NI_MAXHOST] = "unknown";
    if (getpeername(socket, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, text, sizeof text, NULL, 0, NI_NUMERICHOST);
    static const char mapped[] = "::ffff:";
    return g_strdup(g_str_has_prefix(text, mapped) ? text + strlen(mapped) : text);
}

void net_watch_link(int socket, double seconds)
{
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, true);
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, true);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, MAX(1, seconds / 3));
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 1);
    set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, seconds * 1000);
}

void net_set_timeout(int socket, double seconds)
{
    struct timeval timeout = timeval_of(seconds);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}
