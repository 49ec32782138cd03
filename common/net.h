/* TCP sockets, over IPv4 or IPv6. All are close-on-exec; -1 comes with an error. */
#pragma once

#include "common/error.h"

/* Blocks, for up to `timeout` seconds an address. */
int net_connect(const char *address, int port, double timeout, GError **error);

/* Non-blocking. A NULL address is every address; port 0 is any free port. */
int net_listen(const char *address, int port, GError **error);

int net_local_port(int socket);
char *net_peer_address(int socket);

/* Sends at once, and breaks the connection when the other machine is mute for `seconds`. */
void net_watch_link(int socket, double seconds);

/* Bounds each blocking read and write. */
void net_set_timeout(int socket, double seconds);
