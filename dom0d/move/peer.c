#include "dom0d/move/peer.h"

#include "common/files.h"
#include "common/net.h"
#include "common/tls.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* A live machine may be this many link time-outs late: it waits for hotplug scripts and guests. */
static const double STALL_FACTOR = 4;

/* TLS would make a system call, and a packet, of every 16 KiB. */
enum {
    BUFFER_BYTES = 256 << 10
};

struct Peer {
    const Wire__MoveOrder *order;
    int socket;
    SSL *tls;
};

static bool link_failed(Peer *peer, GError **error)
{
    return fail(error, "the link to %s failed: %s", peer->order->peer, tls_failure(peer->tls));
}

bool peer_greet(Peer *peer, const HostSettings *settings, GError **error)
{
    g_autoptr(SSL_CTX) context = tls_context_new(settings->credential, ROLE_HOST, ROLE_HOST, error);
    if (!context)
        return false;
    peer->tls = SSL_new(context);
    BIO *buffer = BIO_push(BIO_new(BIO_f_buffer()), BIO_new_socket(peer->socket, BIO_NOCLOSE));
    BIO_set_buffer_size(buffer, BUFFER_BYTES);
    SSL_set_bio(peer->tls, buffer, buffer);

    double timeout = settings->migration.link_timeout;
    net_watch_link(peer->socket, timeout);
    net_set_timeout(peer->socket, timeout);
    errno = 0;
    if ((peer->order->incoming ? SSL_accept(peer->tls) : SSL_connect(peer->tls)) != 1)
        return link_failed(peer, error);
    net_set_timeout(peer->socket, STALL_FACTOR * timeout);

    g_autofree char *name = tls_peer_name(peer->tls);
    return g_str_equal(name, peer->order->peer) ||
           fail(error, "the move was announced with %s, but the other end is %s", peer->order->peer,
                name);
}

static Peer *peer_new(const Wire__MoveOrder *order, int socket)
{
    return g_memdup2(&(Peer){order, socket, NULL}, sizeof(Peer));
}

Peer *peer_call(const HostSettings *settings, const Wire__MoveOrder *order, GError **error)
{
    auto_close int socket =
        net_connect(order->peer_address, order->peer_port, settings->migration.link_timeout, error);
    if (socket < 0)
        return NULL;
    if (write(socket, order->id, MOVE_ID_LENGTH) != MOVE_ID_LENGTH) {
        fail_errno(error, "the link to %s failed", order->peer);
        return NULL;
    }
    return peer_new(order, g_steal_fd(&socket));
}

Peer *peer_accept(const HostSettings *settings, const Wire__MoveOrder *order, int socket,
                  GError **error)
{
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) & ~O_NONBLOCK);
    g_autoptr(Peer) peer = peer_new(order, socket);
    return peer_greet(peer, settings, error) ? g_steal_pointer(&peer) : NULL;
}

void peer_close(Peer *peer)
{
    SSL_free(peer->tls);
    close(peer->socket);
    g_free(peer);
}

/* A socket with a time-out is not restarted after a signal, and libxl takes SIGCHLD. */
bool peer_write(Peer *peer, const void *data, size_t size, GError **error)
{
    do {
        errno = 0;
        if (SSL_write_ex(peer->tls, data, size, &(size_t){0}))
            return true;
    } while (errno == EINTR);
    return link_failed(peer, error);
}

bool peer_flush(Peer *peer, GError **error)
{
    do {
        errno = 0;
        if (BIO_flush(SSL_get_wbio(peer->tls)) > 0)
            return true;
    } while (errno == EINTR);
    return link_failed(peer, error);
}

bool peer_read(Peer *peer, void *data, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        size_t count;
        errno = 0;
        if (SSL_read_ex(peer->tls, (char *)data + done, size - done, &count))
            done += count;
        else if (errno != EINTR)
            return link_failed(peer, error);
    }
    return true;
}

bool peer_wait(Peer *peer, double seconds)
{
    struct pollfd readable = {.fd = peer->socket, .events = POLLIN};
    return SSL_has_pending(peer->tls) || BIO_pending(SSL_get_rbio(peer->tls)) > 0 ||
           poll(&readable, 1, seconds * 1000) > 0;
}

bool peer_send(Peer *peer, Wire__PeerMessage *message, GError **error)
{
    message->version = WIRE_VERSION;
    message->move_id = peer->order->id;
    g_autoptr(GBytes) packed = wire_pack(message);
    uint32_t length = GUINT32_TO_BE(g_bytes_get_size(packed));
    return peer_write(peer, &length, sizeof length, error) &&
           peer_write(peer, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed), error) &&
           peer_flush(peer, error);
}

Wire__PeerMessage *peer_receive(Peer *peer, GError **error)
{
    uint32_t length;
    if (!peer_read(peer, &length, sizeof length, error))
        return NULL;
    size_t size = GUINT32_FROM_BE(length);
    if (!wire_check_size(size, error))
        return NULL;
    g_autofree void *data = g_malloc(size);
    if (!peer_read(peer, data, size, error))
        return NULL;

    g_autoptr(Wire__PeerMessage) message =
        wire_unpack(&wire__peer_message__descriptor, data, size, error);
    if (!message || !wire_check_version(message->version, peer->order->peer, error))
        return NULL;
    if (!g_str_equal(message->move_id, peer->order->id)) {
        fail(error, "%s speaks of another move", peer->order->peer);
        return NULL;
    }
    return g_steal_pointer(&message);
}
