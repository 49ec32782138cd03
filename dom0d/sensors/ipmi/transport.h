/* Turns the settings into an OpenIPMI connection, to the local device or over the LAN. */
#pragma once

#include "common/host_settings.h"

#include <OpenIPMI/ipmi_conn.h>

/* The connection is not yet started. */
ipmi_con_t *transport_open(const IpmiSettings *settings, os_handler_t *os, GError **error);

/* Where the BMC is, for messages. */
char *transport_describe(const IpmiSettings *settings);
