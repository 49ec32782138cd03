#include "control.h"

#include "load.h"

#include <err.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    uint64_t steps;
    double start, longest_stall;
} Window;

static int listener = -1;
static Window window;

void control_listen(int port)
{
    const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    const int on = 1;
    listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        bind(listener, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        err(EXIT_FAILURE, "port %d", port);
}

static const char *switch_load(const char *request)
{
    static const char *const names[] = {
        [LOAD_LIGHT] = "light ", [LOAD_BUSY] = "busy ", [LOAD_RANDOM] = "random "};
    for (LoadKind kind = LOAD_LIGHT; kind <= LOAD_RANDOM; kind++) {
        size_t length = strlen(names[kind]);
        if (strncmp(request, names[kind], length) == 0)
            return load_switch(kind, strtoul(request + length, NULL, 10)) ? "ok"
                                                                          : "error: no memory";
    }
    return "error: unknown request";
}

static void answer(int client, const char *request, double now)
{
    if (strcmp(request, "verify\n") == 0) {
        dprintf(client, "%" PRIu64 "\n", load_verify());
    } else if (strcmp(request, "reset\n") == 0) {
        window = (Window){.start = now};
        dprintf(client, "ok\n");
    } else if (strcmp(request, "window\n") == 0) {
        dprintf(client, "%" PRIu64 " %.3f %.3f\n", window.steps, now - window.start,
                window.longest_stall);
    } else {
        dprintf(client, "%s\n", switch_load(request));
    }
}

void control_after_step(double now, double stall)
{
    window.steps++;
    if (stall > window.longest_stall)
        window.longest_stall = stall;

    int client = listener < 0 ? -1 : accept(listener, NULL, NULL);
    if (client < 0)
        return;
    char request[64] = "";
    if (recv(client, request, sizeof request - 1, 0) > 0)
        answer(client, request, now);
    close(client);
}
