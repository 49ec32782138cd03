/* dom0d's configuration file. It is read here because `lifeboat check-config` reads it too. */
#pragma once

#include "common/config.h"

typedef struct {
    bool lan;
    int device; /* local: N of /dev/ipmiN */
    const char *address;
    int port;
    const char *user;
    const char *password_file; /* NULL for no password */
    bool scan_ipmb;            /* also look for satellite controllers */
    double timeout;            /* seconds for one whole reading */
} IpmiSettings;

typedef struct {
    const char *address;
    int port;
    const char *host; /* this host's name in gmond's dump */
    double timeout;
} GmondSettings;

typedef struct {
    const char *address; /* NULL for any */
    int port;
    double link_timeout;
    const char *const *shared_disks; /* patterns; NULL for none */
    const char *xl_definitions;
    const char *xl_autostart;
} MigrationSettings;

typedef struct {
    ConfigFile *file; /* owns the strings */
    const char *controller_address;
    int controller_port;
    const char *credential;
    const char *state_directory;
    double interval;
    size_t backlog_bytes;
    MigrationSettings migration;
    bool has_ipmi;
    IpmiSettings ipmi;
    bool has_gmond;
    GmondSettings gmond;
} HostSettings;

/* Whether a file is meant for dom0d rather than for the controller. */
bool host_settings_recognize(ConfigFile *file);

HostSettings *host_settings_load(const char *path, GError **error);

/* Takes the file, also when it fails. */
HostSettings *host_settings_read(ConfigFile *file, GError **error);
void host_settings_free(HostSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostSettings, host_settings_free)
