/*
 * A source of sensor readings. Sources just read: scheduling, retries and reporting are the
 * caller's. Each is used by one thread, which may block in it.
 */
#pragma once

#include "common/host_settings.h"
#include "common/wire.h"

/* Owned by the source, and valid until its next read. */
typedef struct {
    const Wire__Catalog *catalog; /* in a steady order, at most WIRE_MAX_SENSORS */
    const double *values;         /* one for each sensor, NAN where there is no reading */
    Wire__HardwareEvent **events; /* new since the last successful read */
    size_t n_events;
} Reading;

typedef struct Source Source;
struct Source {
    const char *name;
    /* Connects if need be, and returns within the source's timeout. May be called after failing. */
    bool (*read)(Source *source, Reading *reading, GError **error);
    void (*free)(Source *source);
};

/* Neither does any I/O. The settings outlive the source. */
Source *ipmi_source_new(const IpmiSettings *settings);
Source *gmond_source_new(const GmondSettings *settings);

/* The sources that the settings ask for. */
GPtrArray *sources_new(const HostSettings *settings);
