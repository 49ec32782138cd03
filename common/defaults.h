/* What the three programs must agree on without being told. */
#pragma once

#define LIFEBOAT_VERSION "0.1.0"
#define CONFIG_DIRECTORY "/etc/lifeboat"
#define STATE_DIRECTORY "/var/lib/lifeboat"

enum {
    DEFAULT_HOST_PORT = 7621,
    DEFAULT_API_PORT = 7622,
    DEFAULT_MIGRATION_PORT = 7623,
    MAX_PORT = 65535,
    HEARTBEAT_SECONDS = 3, /* the longest that dom0d is quiet towards the controller */
};
